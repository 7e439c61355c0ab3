// The shape of every job on a stack of matrices: choose a width, share out the items, and give each
// task its own workspace.
#pragma once

#include "core/parallel.h"
#include "linalg/matrices.h"

namespace spd {

// Calls task.operator()<W>(begin, end), which goes through its range in steps of W.
template <class Task>
void for_each_range(Execution& execution, Index count, int p, Task&& task) {
  with_width(p, count, [&]<int W>() {
    // Enough blocks to pay for the workspace, unless that would leave few tasks.
    const Index blocks = p <= 16 ? 4 : std::clamp<Index>(count / (64 * W), 1, 8);
    const Index grain = grain_for(spectral_nanoseconds(p), blocks * W);
    parallel_for(execution, count, grain,
                 [&](Index begin, Index end) { task.template operator()<W>(begin, end); });
  });
}

// The matrices whose eigenvalues go to one call of a caller's function: enough that its overhead
// vanishes, and few enough that they stay in cache.
inline Index matrices_per_call(int p) { return ceil_div(1 << 17, Index{p} * kBlock) * kBlock; }

}  // namespace spd
