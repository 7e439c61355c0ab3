// The metric tensors of CMC(l:c) and CIE94. Each `out` is a C-ordered stack of 3 x 3 matrices.
//
//   ΔE² = (ΔL* / S_L)² + (ΔC* / S_C)² + (ΔH* / S_H)²,   with the three S taken at the standard
#pragma once

#include "core/array.h"

namespace spd {

// C*, and the hue as a unit vector. A neutral colour has hue 0.
struct Polar {
  SPD_INLINE Polar(const Block& a, const Block& b) : chroma(sqrt(a * a + b * b)) {
    cosine = select(chroma > 1e-100, a / chroma, 1.0);
    sine = keep(chroma > 1e-100, b / chroma);
  }
  Block chroma, cosine, sine;
};

void cmc_metrics(const Array& colors, double l, double c, double* out, Execution& execution);
void cie94_metrics(const Array& colors, bool textiles, double* out, Execution& execution);

}  // namespace spd
