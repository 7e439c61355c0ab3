#include "embeddings/reduce.h"

namespace spd::embeddings {

std::vector<double> reduce(Execution& execution, std::initializer_list<Reduction> reductions) {
  struct Task {
    const Reduction* of;
    Index begin, part, sum;  // Where its items start, and its partial and final sums.
  };
  std::vector<Task> tasks;
  Index part_size = 0, sum_size = 0;
  double work = 0;  // In full tasks: less than two are not worth a thread.
  for (const Reduction& each : reductions) {
    for (Index begin = 0; begin < each.count; begin += each.grain) {
      tasks.push_back({&each, begin, part_size, sum_size});
      part_size += each.size + 8;  // The padding keeps tasks out of each other's cache lines.
    }
    sum_size += each.size;
    work += static_cast<double>(each.count) / static_cast<double>(each.grain);
  }
  std::vector<double> parts(part_size);
  const Index count = std::ssize(tasks);
  parallel_for(execution, count, work < 2 ? count : 1, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      const auto& [of, begin, part, sum] = tasks[i];
      of->body(begin, std::min(of->count, begin + of->grain), &parts[part]);
    }
  });
  std::vector<CompensatedSum<double>> totals(sum_size);
  for (const Task& task : tasks) {
    for (Index k = 0; k < task.of->size; ++k) totals[task.sum + k].add(parts[task.part + k]);
  }
  std::vector<double> sums;
  for (const auto& total : totals) sums.push_back(total.sum);
  return sums;
}

}  // namespace spd::embeddings
