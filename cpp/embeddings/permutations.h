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

// Writes the statistics of labellings 0, ..., count - 1, and returns how far rounding alone may
// set two of them apart.
double permuted_mmd2(const Kernel& kernel, Points pooled, Index first, std::uint64_t seed,
                     Index count, double* statistics, Execution& execution);

// Row b of `sums` is the sum of the points on the smaller side of labelling begin + b, b < count.
void permuted_sums(Points pooled, Index first, std::uint64_t seed, Index begin, Index count,
                   double* sums, Execution& execution);

}  // namespace spd::embeddings
