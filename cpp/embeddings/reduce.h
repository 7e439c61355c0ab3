// Parallel sums of vectors. The tasks' sums are added in order, so threads change no bit.
#pragma once

#include <vector>

#include "embeddings/gram.h"

namespace spd::embeddings {

// body(begin, end, sums) adds the terms of items [begin, end) to `size` zeros.
struct Reduction {
  Index count, grain, size;
  std::function<void(Index, Index, double*)> body;
};

// The sums of each, end to end. They share one loop, so threads start once and finish together.
// A sum that overflows is refused.
std::vector<double> reduce(Execution& execution, std::initializer_list<Reduction> reductions);

}  // namespace spd::embeddings
