// The one parallel loop.
//
// Task boundaries depend on the work alone, never on the thread count, so results do not either.
// Threads are started and joined in each call: a pool, like GNU OpenMP's, hangs in a forked child.
#pragma once

#include <chrono>
#include <functional>

#include "simd/lanes.h"

namespace spd {

// How one call may run. Both functions are called on the calling thread only.
struct Execution {
  // Asked only when the work is large enough to share.
  std::function<int()> threads;
  // Given the fraction done every few hundredths of a second. It throws to stop the call.
  std::function<void(double)> poll;

  // The part of the whole call that the next loops stand for.
  double range_begin = 0, range_end = 1;
  std::chrono::steady_clock::time_point last_poll = std::chrono::steady_clock::now();
  int known_threads = 0;
};

// The items in one task: a multiple of `multiple`, enough to outweigh starting a thread.
Index grain_for(double nanoseconds_per_item, Index multiple = 1);

// Calls body(begin, end) on consecutive ranges of `grain` items that cover [0, count).
// Of the exceptions thrown, that of the earliest range reaches the caller. A loop inside another
// runs on its thread alone.
void parallel_for(Execution& execution, Index count, Index grain,
                  const std::function<void(Index, Index)>& body);

// Lets a task that may outlast a tenth of a second be interrupted. Costs about 30 ns.
void checkpoint();

}  // namespace spd
