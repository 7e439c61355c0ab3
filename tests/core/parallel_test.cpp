// Drives the parallel loop without Python, so that ThreadSanitizer sees all of it. `.ci/run
// threads` builds and runs this.
#include "core/parallel.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using spd::Execution;
using spd::Index;

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", claim);
  std::exit(1);
}

Execution with_threads(int threads) {
  Execution execution;
  execution.threads = [threads] { return threads; };
  execution.poll = [caller = std::this_thread::get_id()](double done) {
    require(std::this_thread::get_id() == caller, "only the caller polls");
    require(0 <= done && done <= 1, "progress is a fraction");
  };
  return execution;
}

template <class Work>
std::string message_of(Work work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

void visits_each_item_once(int threads) {
  Execution execution = with_threads(threads);
  for (const Index count : {0, 1, 7, 8, 1000}) {
    std::vector<int> visits(count * 3);
    parallel_for(execution, count, 7, [&](Index begin, Index end) {
      require(begin % 7 == 0 && end == std::min(begin + 7, count), "ranges ignore the threads");
      parallel_for(execution, 3 * (end - begin), 2, [&](Index first, Index last) {
        for (Index i = first; i < last; ++i) ++visits[3 * begin + i];
      });
    });
    require(std::count(visits.begin(), visits.end(), 1) == count * 3, "each item is visited once");
  }
}

void reports_the_earliest_failure(int threads) {
  Execution execution = with_threads(threads);
  const std::string message = message_of([&] {
    parallel_for(execution, 1000, 1, [](Index item, Index) {
      if (item >= 123) throw std::runtime_error(std::to_string(item));
    });
  });
  require(message == "123", "the earliest failure reaches the caller");
}

// With `caller_idles`, the caller runs out of tasks while a helper is still in an endless one.
void interrupts_endless_tasks(int threads, bool caller_idles) {
  Execution execution = with_threads(threads);
  execution.poll = [](double) { throw std::runtime_error("interrupted"); };
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> helper_started = false;
  const std::string message = message_of([&] {
    parallel_for(execution, 100, 1, [&](Index, Index) {
      const bool idles = caller_idles && std::this_thread::get_id() == caller;
      if (!idles) helper_started = true;
      while (!idles || !helper_started) spd::checkpoint();
    });
  });
  require(message == "interrupted", "an interruption reaches the caller");
}

void run_all() {
  for (const int threads : {1, 2, 3, 16}) {
    for (int repeat = 0; repeat < 20; ++repeat) {
      visits_each_item_once(threads);
      reports_the_earliest_failure(threads);
    }
    interrupts_endless_tasks(threads, false);
    interrupts_endless_tasks(threads, threads > 1);
  }
}

}  // namespace

int main() {
  const std::jthread other_caller(run_all);
  run_all();
}
