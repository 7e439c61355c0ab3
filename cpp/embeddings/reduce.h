// Parallel sums of vectors. The tasks' sums are added in order, so threads change no bit.
#pragma once

#include <vector>

#include "core/parallel.h"

namespace spd::embeddings {

// Kahan's sum of doubles or of Blocks, whose error does not grow with the number of terms.
template <class Number>
struct CompensatedSum {
  Number sum = 0.0, excess = 0.0;

  void add(const Number& term) {
    const Number corrected = term - excess, next = sum + corrected;
    excess = (next - sum) - corrected;
    sum = next;
  }
};

// body(begin, end, sums) adds the terms of items [begin, end) to `size` zeros.
struct Reduction {
  Index count, grain, size;
  std::function<void(Index, Index, double*)> body;
};

// The sums of each, end to end. They share one loop, so threads start once and finish together.
std::vector<double> reduce(Execution& execution, std::initializer_list<Reduction> reductions);

}  // namespace spd::embeddings
