#include "regression/queries.h"

#include <numeric>
#include <stdexcept>

#include "core/progress.h"

namespace spd {
namespace {

constexpr Index kSortedAtOnce = 1 << 20;

// Whether a typical query gives most samples no weight.
bool is_local(const Kernel& kernel, double steepness, double cutoff) {
  const Design& design = kernel.design;
  if (design.n < 4 * kLeaf) return false;
  double across = 0;
  for (Index k = 0; k < 8; ++k) {
    across +=
        kernel.squared_distance(design.point(k * design.n / 16), design.n - 1 - k * design.n / 16);
  }
  return steepness * across / 8 > 2 * cutoff;
}

// The indices first, ..., last - 1, sorted by the leaf in whose cell each point lies.
std::vector<Index> sort_by_leaf(const Design& design, const Array& points, Index first, Index last,
                                Execution& execution) {
  const Index count = last - first;
  std::vector<Index> leaves(count + kBlock), starts(ceil_div(design.n, kLeaf) + 1), sorted(count);
  parallel_for(execution, count, grain_for(30, kBlock), [&](Index begin, Index end) {
    std::vector<Block> x(design.d);
    for (Index start = begin; start < end; start += kBlock) {
      design.load(points, first + start, x.data());
      find_leaves(design.nodes, x.data(), &leaves[start]);
    }
  });
  for (Index i = 0; i < count; ++i) ++starts[leaves[i] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Index i = 0; i < count; ++i) sorted[starts[leaves[i]]++] = first + i;
  return sorted;
}

}  // namespace

void for_scattered(const Kernel& kernel, double steepness, double cutoff, const Array& points,
                   Execution& execution, const std::function<void(const Queries&)>& answer) {
  const Design& design = kernel.design;
  const auto queries_of = [&](const Array& source, const Index* rows) {
    const auto load = [&](Index start, Probe& probe) {
      design.load(source, start, probe.x.data());
      probe.steepness = steepness;
    };
    return Queries{source.count(), load, rows};
  };
  {
    const ProgressRange checking(execution, 0.0, 0.0);
    points.require_finite(execution);
  }
  const Index count = points.count();
  if (count <= kBlock || !is_local(kernel, steepness, cutoff))
    return answer(queries_of(points, nullptr));
  for (Index first = 0; first < count; first += kSortedAtOnce) {
    const Index last = std::min(count, first + kSortedAtOnce);
    const ProgressRange part(execution, first, last, count);
    const std::vector<Index> sorted = [&] {
      const ProgressRange sorting(execution, 0.0, 0.0);
      return sort_by_leaf(design, points, first, last, execution);
    }();
    answer(queries_of(points.select(sorted), sorted.data()));
  }
}

Queries grid_queries(const Design& design, double steepness,
                     const std::vector<std::span<const double>>& axes) {
  Index count = 1;
  for (const auto& axis : axes) count *= std::ssize(axis);
  const auto load = [&design, &axes, steepness, count](Index start, Probe& probe) {
    const int last = design.d - 1;
    const Index length = std::ssize(axes[last]);
    // Run by run along the last axis; the first run fills every lane.
    for (int lane = 0; lane < filled(kBlock, start, count);) {
      Index line = (start + lane) / length;
      const Index position = (start + lane) % length;
      const int run = filled(kBlock - lane, position, length);
      for (int k = last - 1; k >= 0; line /= std::ssize(axes[k--])) {
        const double value = axes[k][line % std::ssize(axes[k])];
        lane == 0 ? void(probe.x[k] = value) : void(std::fill_n(&probe.x[k][lane], run, value));
      }
      if (run == kBlock) {
        probe.x[last] = Block::load(&axes[last][position]);
      } else {
        if (lane == 0) probe.x[last] = axes[last][position];
        std::copy_n(&axes[last][position], run, &probe.x[last][lane]);
      }
      lane += run;
    }
    if (!all(design.convert(probe.x.data()))) {
      throw std::invalid_argument(
          "the axes reach over 1e308 times the samples' spread; rescale them");
    }
    probe.steepness = steepness;
  };
  return {count, load};
}

void load_left_out(const Design& design, Index start, Probe& probe) {
  const int lanes = filled(kBlock, start, design.n);
  load_records(design.point(start), design.d, lanes, probe.x.data());
  load_records(&design.groups[start], 1, lanes, &probe.group);
  probe.leaves_out = true;
  probe.lowest_group = lane_min(probe.group);
  probe.highest_group = lane_max(probe.group);
}

}  // namespace spd
