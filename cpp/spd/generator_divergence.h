// The Bregman divergence of a caller's φ, with Φ′ = φ:
//   D(G, H) = |Σ Φ(λₖ) - Φ(μₖ) - φ(μₖ) vₖᵀ(G - H)vₖ|,
// where λ are the eigenvalues of G and (μ, v) the eigenpairs of H. A decreasing φ changes only the
// sign of the sum. Its terms cancel for close matrices, so the error is a few ε Σ|Φ|.
#pragma once

#include "spd/functions.h"

namespace spd {

void generator_divergences(const Array& first, const Array& second, const ScalarFunction& phi,
                           const ScalarFunction& antiderivative, double* out, Execution& execution);

}  // namespace spd
