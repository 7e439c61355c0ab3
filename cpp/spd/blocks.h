// The shape of every job on a stack of matrices: choose a width, share out the items, and give each
// task its own workspace.
#pragma once

#include "linalg/matrices.h"
#include "runtime/parallel.h"

namespace spd {

// Calls task.operator()<W>(begin, end), which goes through its range in steps of W.
template <class Task>
void for_each_range(Execution& execution, Index count, int p, Task&& task) {
  with_width(p, count, [&]<int W>() {
    // Enough blocks to pay for the workspace, unless one block is long by itself.
    const Index grain = grain_for(spectral_nanoseconds(p), p <= 32 ? 4 * W : W);
    parallel_for(execution, count, grain,
                 [&](Index begin, Index end) { task.template operator()<W>(begin, end); });
  });
}

}  // namespace spd
