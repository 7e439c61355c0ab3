// The metric tensor B of CIEDE2000: ΔE00(x, x + d)² = dᵀ B(x) d in the limit of small d.
//
//   dᵀBd = l² + c² + h² + R_T c h,   l = dL / (kL S_L),   c = dC′ / (kC S_C),   h = dH′ / (kH S_H)
//
// (dC′, dH′) is (g da, db) turned by the hue angle, where g is the formula's stretch of a*. Hue is
// held as a unit vector and never as an angle, so nothing wraps and no arctangent is needed. The
// one departure from the CIE's text: the distance from hue 275° is the shorter arc, which closes a
// jump of 2e-5 in R_T at hue 0.
#pragma once

#include "core/array.h"

namespace spd {

// Within this, B stays far inside the limit on condition numbers.
inline constexpr double kLargestCoordinate = 1e6;

// The parametric factors kL, kC and kH. Precondition: all are positive.
struct ViewingFactors {
  double lightness = 1, chroma = 1, hue = 1;
};

// B is zero where lightness meets a* or b*.
struct Ciede2000Metric {
  Block ll, aa, ab, bb;
};

// Loads CIELAB colours, and refuses any that is not finite or has a coordinate beyond 1e6.
void load_colors(const Array& colors, Index start, Block* lab);

Ciede2000Metric ciede2000_metric(const Block* lab, const ViewingFactors& factors);

// B^(1/2), which has the same zeros. Its first entry depends on L* alone, and the rest on a* and
// b*.
Ciede2000Metric ciede2000_root(const Block* lab, const ViewingFactors& factors);

// `out` is a C-ordered stack of 3 x 3 matrices, one for each colour.
void ciede2000_metrics(const Array& colors, const ViewingFactors& factors, double* out,
                       Execution& execution);

}  // namespace spd
