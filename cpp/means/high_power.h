// A power mean whose sum S = Σ πᵢ Pᵢᵗ is too ill-conditioned to be formed in float64.
//
// At t = 40, eigenvalues a factor 3 apart are 1e19 apart in S, and the lesser is lost in rounding.
// So S is kept as a sum of terms πλᵗ v vᵀ whose sizes are logarithms. Its leading eigenvectors are
// found, the terms are projected on their complement, and so on until none is left.
#pragma once

#include "means/phi_table.h"

namespace spd {

struct LogWeight {
  Index sample;
  double bits;  // log₂ of the weight, up to a constant.
};

// Fills one lane of a packed block. Precondition: the table has kept its eigenpairs.
void high_power_mean(const PhiTable& table, std::span<const LogWeight> weights, int lane,
                     Block* packed);

}  // namespace spd
