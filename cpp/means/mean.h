// φ⁻¹(Σ πᵢ φ(Pᵢ)) of one stack, for each of a caller's rows of weights.
#pragma once

#include "means/phi_table.h"

namespace spd {

// `out` is a C-ordered stack with an item for each row.
void weighted_means(const Array& matrices, const Array& weights, Generator generator, double* out,
                    Execution& execution);

}  // namespace spd
