// Rows of a caller's weights.
#pragma once

#include "core/array.h"

namespace spd {

// Copies one row, scaled to sum to 1. Refuses a weight that is negative or not finite, and a row
// of zeros.
void read_weights(const Array& weights, Index row, double* to);
// The same for the rows from `start` on, one in each lane.
void read_weights(const Array& weights, Index start, Block* to);

}  // namespace spd
