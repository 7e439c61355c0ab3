// A parallel sum of vectors. The tasks' sums are added in order, so the thread count changes no
// bit.
#pragma once

#include <vector>

#include "embeddings/gram.h"

namespace spd::embeddings {

// Calls body(begin, end, sums) for each task with `size` zeros, and adds up what the tasks leave.
inline std::vector<double> reduce(Execution& execution, Index count, Index grain, Index size,
                                  const std::function<void(Index, Index, double*)>& body) {
  const Index tasks = ceil_div(count, grain), stride = size + 8;  // No cache line is shared.
  std::vector<double> parts(tasks * stride), sums(size);
  parallel_for(execution, count, grain,
               [&](Index begin, Index end) { body(begin, end, &parts[begin / grain * stride]); });
  for (Index k = 0; k < size; ++k) {
    long double sum = 0;
    for (Index task = 0; task < tasks; ++task) sum += parts[task * stride + k];
    sums[k] = held(static_cast<double>(sum));
  }
  return sums;
}

}  // namespace spd::embeddings
