// The unbiased MMD² of a pooled sample under many labellings, in one pass over the Gram triangle.
//
// With sᵢ = 1 on the n points of one side and 0 on the m of the other, a pair i < j has the weight
// α = 2/n(n − 1) within the first, β = 2/m(m − 1) within the second, and γ = −2/nm across. So
//
//   MMD² = A Σ (sᵢ + κ)(sⱼ + κ) Kᵢⱼ + (β − Aκ²) Σ Kᵢⱼ,   A = α + β − 2γ,   κ = (γ − β) / A,
//
// where sᵢ + κ is nearly centred, and little cancels. Precondition: n, m >= 2.
#pragma once

#include "embeddings/labellings.h"

namespace spd::embeddings {

// Both write the statistics of labellings 0, ..., count - 1, and return how far rounding alone may
// set two of them apart.
double permuted_mmd2(const Kernel& kernel, Points pooled, Index first, std::uint64_t seed,
                     Index count, double* statistics, Execution& execution);

// For k(x, y) = x·y, in time proportional to the number of points. It loses the digits of the
// points' offset from the origin, and of a single point that dwarfs the rest.
double permuted_linear_mmd2(Points pooled, Index first, std::uint64_t seed, Index count,
                            double* statistics, Execution& execution);

}  // namespace spd::embeddings
