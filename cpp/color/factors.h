// Parametric factors for any metric B of CIELAB: F B F, where F divides ΔL*, ΔC* and ΔH* by kL, kC
// and kH. A grey has no hue, so kC and kH merge as the chroma falls, and F is continuous.
#pragma once

#include "core/array.h"

namespace spd {

// `out` is a C-ordered stack of 3 x 3 matrices. Preconditions: the three arrays have as many items,
// and the factors are positive.
void apply_factors(const Array& metrics, const Array& colors, const Array& factors, double* out,
                   Execution& execution);

}  // namespace spd
