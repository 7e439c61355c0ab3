#include "core/parallel.h"

#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <system_error>
#include <vector>

namespace spd {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(40);
constexpr double kTaskNanoseconds = 1e5;
constexpr Index kInterruption = -1;  // Ranks before the failure of any task.

struct Abandoned {};

class Loop {
 public:
  Loop(Execution& execution, Index tasks) : execution_(execution), tasks_(tasks), failed_(tasks) {}

  void run(int threads, const std::function<void(Index)>& task);
  void check(bool is_caller) {
    if (is_caller) poll();
    if (failed_ == kInterruption) throw Abandoned{};
  }

 private:
  // Each thread starts on a stretch of its own and then helps the others. Taking turns instead
  // would make two threads fault in, and clear, each huge page of a fresh output.
  struct alignas(64) Stretch {
    std::atomic<Index> next;
    Index end;
  };

  void work(int thread, std::vector<Stretch>& stretches, const std::function<void(Index)>& task);

  void poll() {
    const auto now = std::chrono::steady_clock::now();
    if (now - execution_.last_poll < kPollInterval || failed_ == kInterruption) return;
    execution_.last_poll = now;
    try {
      execution_.poll(std::lerp(execution_.range_begin, execution_.range_end,
                                static_cast<double>(done_) / static_cast<double>(tasks_)));
    } catch (const std::exception&) {
      fail(kInterruption);
    }
  }

  void fail(Index task) {
    const std::lock_guard lock(mutex_);
    if (task >= failed_) return;
    failed_ = task;
    error_ = std::current_exception();
  }

  Execution& execution_;
  const Index tasks_;
  std::atomic<Index> failed_, done_ = 0;
  std::mutex mutex_;
  std::exception_ptr error_;
};

struct Membership {
  Loop* loop = nullptr;
  bool is_caller = false;
};
thread_local Membership membership;

void Loop::work(int thread, std::vector<Stretch>& stretches,
                const std::function<void(Index)>& task) {
  for (std::size_t turn = 0; turn < stretches.size(); ++turn) {
    Stretch& stretch = stretches[(thread + turn) % stretches.size()];
    for (Index next; (next = stretch.next++) < stretch.end && next < failed_; ++done_) {
      membership = {this, thread == 0};
      try {
        task(next);
      } catch (const Abandoned&) {
      } catch (const std::exception&) {
        fail(next);
      }
      membership = {};
      if (thread == 0) poll();
    }
  }
}

void Loop::run(int threads, const std::function<void(Index)>& task) {
  std::vector<Stretch> stretches(threads);
  for (int thread = 0; thread < threads; ++thread) {
    stretches[thread].next = tasks_ * thread / threads;
    stretches[thread].end = tasks_ * (thread + 1) / threads;
  }
  std::vector<std::future<void>> helpers;
  try {
    for (int thread = 1; thread < threads; ++thread) {
      helpers.push_back(
          std::async(std::launch::async, [&, thread] { work(thread, stretches, task); }));
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give; those already running take over the stretches.
  }
  work(0, stretches, task);
  for (auto& helper : helpers) {
    while (helper.wait_for(kPollInterval) != std::future_status::ready) poll();
  }
  if (error_) std::rethrow_exception(error_);
}

}  // namespace

Index grain_for(double nanoseconds_per_item, Index multiple) {
  const double items = kTaskNanoseconds / std::max(nanoseconds_per_item, 0.1);
  return multiple * std::max<Index>(1, static_cast<Index>(items) / multiple);
}

void parallel_for(Execution& execution, Index count, Index grain,
                  const std::function<void(Index, Index)>& body) {
  const Index tasks = ceil_div(count, grain);
  const auto task = [&](Index i) { body(i * grain, std::min(count, (i + 1) * grain)); };
  if (membership.loop) {
    for (Index i = 0; i < tasks; ++i) {
      task(i);
      checkpoint();
    }
    return;
  }
  Index threads = 1;
  if (tasks > 1) {
    if (execution.known_threads == 0) execution.known_threads = execution.threads();
    threads = std::min<Index>(execution.known_threads, tasks);
  }
  Loop(execution, tasks).run(static_cast<int>(threads), task);
}

void checkpoint() {
  const Membership mine = membership;
  if (!mine.loop) return;
  membership = {};  // The poll may run a signal handler that starts a loop of its own.
  struct Restore {
    Membership saved;
    ~Restore() { membership = saved; }
  } restore{mine};
  mine.loop->check(mine.is_caller);
}

}  // namespace spd
