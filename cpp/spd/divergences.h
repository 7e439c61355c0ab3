// Distances and divergences between corresponding matrices of two stacks of equal length.
#pragma once

#include "core/array.h"

namespace spd {

// The affine-invariant distance, whose square is Σ log² λ(H⁻¹G).
void riemann_distances(const Array& first, const Array& second, bool squared, double* out,
                       Execution& execution);

// D(G, H) = tr{Φ(G) - Φ(H) - φ(H)(G - H)} for φ(s) = (sᵗ - 1)/t, or log s at t = 0, and Φ′ = φ.
// Each is computed as a sum of terms that are not negative, so that nothing cancels.
void bregman_divergences(const Array& first, const Array& second, double power, double* out,
                         Execution& execution);

}  // namespace spd
