// The two ends of a learned colour difference, between which the smoother supplies R.
//
//   ΔE = scale · (zᵀ R(m) z)^(exponent / 2),   m = (x + y) / 2,   z = B(m)^(1/2) (y - x)
//
// B is CIEDE2000's metric. Its root has a closed form, so this costs a fraction of forming
// B^(1/2) R B^(1/2). Swapping x and y negates z and changes no other bit.
#pragma once

#include "core/array.h"

namespace spd {

// Writes m and z, three numbers each, for `count` pairs from `first` on.
void split_pairs(const Array& from, const Array& to, Index first, Index count, double* midpoints,
                 double* steps, Execution& execution);

// out = ΔE, from C-ordered R and z. Precondition: the exponent is positive.
void pair_differences(const double* departures, const double* steps, Index count, double scale,
                      double exponent, double* out, Execution& execution);

}  // namespace spd
