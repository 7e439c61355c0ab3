// STRESS = 100 sqrt( min over f of Σ w (f e - v)² / Σ w v² ) for predictions e and judgements v.
//
// The residuals are summed in a pass of their own: the one-pass form, 1 - cos², cannot tell a
// STRESS of 1e-6 from zero. Each array is scaled by a power of two, so its units do not matter.
#pragma once

#include "core/parallel.h"

namespace spd {

// Null weights are all one. Returns NaN if a value is negative or not finite, or if e or v is zero
// wherever w is not.
double stress(const double* predicted, const double* visual, const double* weights, Index count,
              Execution& execution);

}  // namespace spd
