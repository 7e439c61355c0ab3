// The affine-invariant (Karcher) mean: the M that minimises Σ πᵢ D_R(Pᵢ, M).
//
// With M = L Lᵀ, the direction of descent is T = Σ πᵢ log(L⁻¹ Pᵢ L⁻ᵀ), and a step goes to
// L exp(θT) Lᵀ. The Hessian's eigenvalues lie between 1 and c = Σ πᵢ (δᵢ/2) coth(δᵢ/2), where δᵢ is
// the spread of that logarithm's eigenvalues. So ‖T‖ bounds the distance to the answer, and the
// step θ = 1/c always shrinks it: when that step fails, only rounding is left. The longer step of
// Barzilai and Borwein is tried first. The customary θ = 1 diverges on widely spread matrices.
#pragma once

#include "core/array.h"

namespace spd {

// Writes one mean for each row of `weights`.
void riemann_means(const Array& samples, const Array& weights, double* out, Execution& execution);

}  // namespace spd
