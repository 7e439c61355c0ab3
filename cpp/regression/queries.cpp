#include "regression/queries.h"

#include <numeric>

#include "core/progress.h"

namespace spd {
namespace {

constexpr Index kSortedAtOnce = 1 << 20;

// The indices first, ..., last - 1, sorted by the leaf in whose cell each point lies.
std::vector<Index> sort_by_leaf(const Samples& samples, const Array& points, Index first,
                                Index last, Execution& execution) {
  const ProgressRange instant(execution, 0.0, 0.0);
  const Index count = last - first;
  std::vector<Index> leaves(count + kBlock), starts(ceil_div(samples.n, kLeaf) + 1), sorted(count);
  parallel_for(execution, count, grain_for(30, kBlock), [&](Index begin, Index end) {
    std::vector<Block> x(samples.d);
    for (Index start = begin; start < end; start += kBlock) {
      points.load(first + start, x.data());
      samples.whiten(x.data());
      find_leaves(samples.nodes, x.data(), &leaves[start]);
    }
  });
  for (Index i = 0; i < count; ++i) ++starts[leaves[i] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Index i = 0; i < count; ++i) sorted[starts[leaves[i]]++] = first + i;
  return sorted;
}

}  // namespace

void QueryBlock::load_left_out(const std::function<Index(int)>& place) {
  const int d = samples.d;
  for (int lane = 0; lane < kBlock; ++lane) {
    const Index i = place(lane);
    group_[lane] = samples.groups[i];
    for (int k = 0; k < d; ++k) x[k][lane] = samples.point(i)[k];
    for (int k = 0; !samples.design.leave_out_radii.empty() && k < d; ++k) {
      given[k][lane] = samples.given_points[i * d + k];
    }
  }
  leaves_out_ = true;
  lowest_group_ = lane_min(group_), highest_group_ = lane_max(group_);
}

Mask<kBlock> QueryBlock::leaves_out(Index i) const {
  const Mask<kBlock> same_group = group_ == samples.groups[i];
  const std::vector<double>& radii = samples.design.leave_out_radii;
  if (radii.empty()) return same_group;
  Block square = 0.0;
  for (int k = 0; k < samples.d; ++k) {
    const Block offset = (given[k] - samples.given_points[i * samples.d + k]) * (1 / radii[k]);
    square += offset * offset;
  }
  return same_group | (square <= 1 + 1e-9);
}

void for_scattered(const Samples& samples, const Array& points, double steepness, bool sorts,
                   Execution& execution, const std::function<void(const Queries&)>& answer) {
  const auto queries_of = [&](const Array& source, const Index* rows) {
    const auto load = [&](QueryBlock& block) {
      source.load(block.start, block.given.data());
      block.whiten();
      block.steepness = steepness;
    };
    return Queries{source.count(), load, rows};
  };
  const Index count = points.count();
  if (count <= kBlock || !sorts) return answer(queries_of(points, nullptr));
  for (Index first = 0; first < count; first += kSortedAtOnce) {
    const Index last = std::min(count, first + kSortedAtOnce);
    const ProgressRange part(execution, first, last, count);
    const std::vector<Index> sorted = sort_by_leaf(samples, points, first, last, execution);
    answer(queries_of(points.select(sorted), sorted.data()));
  }
}

Queries grid_queries(const Axes& axes, double steepness) {
  Index count = 1;
  for (const auto& axis : axes) count *= std::ssize(axis);
  const auto load = [&axes, steepness](QueryBlock& block) {
    const int last = std::ssize(axes) - 1;
    const Index length = std::ssize(axes[last]);
    Block* x = block.given.data();
    // Run by run along the last axis; the first run fills every lane.
    for (int lane = 0; lane < block.lanes;) {
      Index line = (block.start + lane) / length;
      const Index position = (block.start + lane) % length;
      const int run = filled(block.lanes - lane, position, length);
      for (int k = last - 1; k >= 0; line /= std::ssize(axes[k--])) {
        const double value = axes[k][line % std::ssize(axes[k])];
        lane == 0 ? void(x[k] = value) : void(std::fill_n(&x[k][lane], run, value));
      }
      if (run == kBlock) {
        x[last] = Block::load(&axes[last][position]);
      } else {
        if (lane == 0) x[last] = axes[last][position];
        std::copy_n(&axes[last][position], run, &x[last][lane]);
      }
      lane += run;
    }
    block.whiten();
    block.steepness = steepness;
  };
  return {count, load, nullptr, &axes};
}

}  // namespace spd
