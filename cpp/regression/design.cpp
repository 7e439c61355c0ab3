#include "regression/design.h"

#include <numeric>

#include "spd/reader.h"

namespace spd {
namespace {

constexpr Index kSubtree = 8192;  // Samples that one task arranges down to the leaves.
constexpr Index kProbes = 64;     // Samples that decide a node's widest axis.

// Splits nodes at the median of their widest axis, rounded to whole leaves.
class Splitter {
 public:
  Splitter(const double* points, int d, std::vector<Index>& order, std::vector<Node>& nodes)
      : points_(points), d_(d), order_(order), nodes_(nodes) {}

  // Returns whether the children are still to be split.
  bool split(Index index) {
    Node& node = nodes_[index];
    if (node.end - node.begin <= kLeaf) {
      // Halves of a leaf are blocks of queries in leave-one-out, and should be compact too.
      if (node.end - node.begin > kLeaf / 2) partition(node, node.begin + kLeaf / 2);
      return false;
    }
    const Index left_leaves = ceil_div(node.end - node.begin, kLeaf) / 2;
    const Index middle = node.begin + kLeaf * left_leaves;
    partition(node, middle);
    node.right = index + 2 * left_leaves;
    nodes_[index + 1] = {node.begin, middle};
    nodes_[node.right] = {middle, node.end};
    if (node.end - node.begin > kSubtree) return true;
    split(index + 1);
    return split(node.right);
  }

 private:
  void partition(Node& node, Index middle) {
    const Index count = node.end - node.begin, step = ceil_div(count, kProbes);
    double widest = -1;
    for (int axis = 0; axis < d_; ++axis) {
      double low = kInfinity, high = -kInfinity;
      for (Index i = node.begin; i < node.end; i += step) {
        low = std::min(low, points_[order_[i] * d_ + axis]);
        high = std::max(high, points_[order_[i] * d_ + axis]);
      }
      if (high - low > widest) widest = high - low, node.axis = axis;
    }
    keys_.resize(count);
    for (Index i = 0; i < count; ++i) {
      keys_[i] = {points_[order_[node.begin + i] * d_ + node.axis], order_[node.begin + i]};
    }
    const auto median = keys_.begin() + (middle - node.begin);
    std::ranges::nth_element(keys_, median, {}, &Key::coordinate);
    node.split = median->coordinate;
    for (Index i = 0; i < count; ++i) order_[node.begin + i] = keys_[i].sample;
  }

  struct Key {
    double coordinate;
    Index sample;
  };
  const double* points_;
  const int d_;
  std::vector<Index>& order_;
  std::vector<Node>& nodes_;
  std::vector<Key> keys_;
};

}  // namespace

Design::Design(const Array& given, const Array* metric, const double* given_weights,
               const double* given_groups, Execution& execution)
    : n(given.count()),
      d(given.columns()),
      order(n),
      rank(n),
      points(n * d),
      weights(n),
      groups(n) {
  given.require_finite(execution);
  const auto for_each_block = [&](auto step) {
    parallel_for(execution, n, grain_for(d, kBlock), [&](Index begin, Index end) {
      std::vector<Block> x(d);
      for (Index start = begin; start < end; start += kBlock) {
        step(start, x.data());
        store_records(x.data(), d, filled(kBlock, start, end), &points[start * d]);
      }
    });
  };
  for_each_block([&](Index start, Block* x) { given.load(start, x); });
  choose_coordinates(metric, execution);
  for_each_block([&](Index start, Block* x) { load(given, start, x); });
  grow_tree(execution);

  Buffer arranged(n * d);
  parallel_for(execution, n, grain_for(10 + d), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      rank[order[i]] = i;
      std::copy_n(point(order[i]), d, &arranged[i * d]);
      weights[i] = given_weights ? given_weights[order[i]] : 1;
      groups[i] = given_groups ? given_groups[order[i]] : i;
    }
  });
  points = std::move(arranged);
  for (Index begin = 0; begin < n; begin += kLeaf) {
    group_ranges.push_back(std::ranges::minmax(std::span(&groups[begin], filled(kLeaf, begin, n))));
  }

  boxes_.resize(2 * nodes.size() * d);
  for (Index index = std::ssize(nodes) - 1; index >= 0; --index) {
    const Node& node = nodes[index];
    double *lows = &boxes_[2 * index * d], *highs = lows + d;
    std::fill_n(lows, d, kInfinity);
    std::fill_n(highs, d, -kInfinity);
    const auto include = [&](const double* x) {
      for (int k = 0; k < d; ++k) {
        lows[k] = std::min(lows[k], x[k]), highs[k] = std::max(highs[k], x[k]);
      }
    };
    if (node.is_leaf()) {
      for (Index i = node.begin; i < node.end; ++i) include(point(i));
    } else {
      for (Index child : {index + 1, node.right}) include(low(child)), include(high(child));
    }
  }
}

void Design::choose_coordinates(const Array* metric, Execution& execution) {
  std::vector<double> half_extent(d);
  centre_.resize(d);
  parallel_for(execution, d, grain_for(n), [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double low = kInfinity, high = -kInfinity;
      for (Index i = 0; i < n; ++i) {
        low = std::min(low, point(i)[k]), high = std::max(high, point(i)[k]);
      }
      centre_[k] = 0.5 * low + 0.5 * high;
      half_extent[k] = 0.5 * high - 0.5 * low;
    }
  });
  if (metric) {
    // Predictors in very different units make a badly conditioned S out of a harmless correlation.
    std::vector<double> correlation(Index{d} * d), deviation(d);
    metric->require_finite(0);
    metric->copy(0, correlation.data());
    for (int k = 0; k < d; ++k) {
      const double variance = correlation[k * (d + 1)];
      if (variance <= 0)
        metric->refuse(0, "is not positive definite: its diagonal holds " + show(variance));
      deviation[k] = binade(Lanes<1>(std::sqrt(variance)))[0];
    }
    for (Index k = 0; k < Index{d} * d; ++k)
      correlation[k] = correlation[k] / deviation[k / d] / deviation[k % d];
    const Array scaled(metric->name(), correlation.data(), false, {{d, 8 * d}, {d, 8}}, 2);
    Reader<1> reader(scaled);
    Cholesky<1> cholesky(d);
    reader.definite(0, cholesky);
    for (Index k = 0; k < Index{d} * d; ++k) {
      whitener_.push_back(cholesky.whitener.data()[k][0] / std::sqrt(cholesky.scale[0]) /
                          deviation[k % d]);
    }
    for (int k = 0; k < d; ++k) half_extent[k] /= deviation[k];
  }
  const double extent = std::ranges::max(half_extent);
  unit = extent > 0 ? binade(Lanes<1>(extent))[0] : 1;
  shrink_ = 1 / unit;
}

void Design::grow_tree(Execution& execution) {
  std::iota(order.begin(), order.end(), 0);
  nodes.resize(2 * ceil_div(n, kLeaf) - 1);
  nodes[0] = {0, n};
  for (std::vector<Index> level{0}; !level.empty();) {
    std::vector<char> unfinished(level.size());
    parallel_for(execution, std::ssize(level), 1, [&](Index k, Index) {
      unfinished[k] = Splitter(points.data(), d, order, nodes).split(level[k]);
    });
    std::vector<Index> next;
    for (std::size_t k = 0; k < level.size(); ++k) {
      if (unfinished[k]) next.insert(next.end(), {level[k] + 1, nodes[level[k]].right});
    }
    level = std::move(next);
  }
}

Mask<kBlock> Design::convert(Block* x) const {
  Mask<kBlock> finite = ~std::uint64_t{0};
  for (int i = d - 1; i >= 0; --i) {
    if (!whitener_.empty()) {
      Block sum = 0.0;
      for (int k = 0; k <= i; ++k) sum += whitener_[i * d + k] * (x[k] - centre_[k]);
      x[i] = sum;
    }
    x[i] *= shrink_;
    finite &= is_finite(x[i]);
  }
  return finite;
}

void Design::load(const Array& queries, Index start, Block* x) const {
  queries.load(start, x);
  const Mask<kBlock> finite = convert(x);
  if (!all(finite)) {
    queries.refuse(start + first_lane(~finite),
                   "is over 1e308 times the samples' extent from the origin; rescale it");
  }
}

void Design::find_leaves(const Block* x, Index* leaves) const {
  Index at[kBlock] = {};
  for (bool moved = true; moved;) {
    moved = false;
    for (int lane = 0; lane < kBlock; ++lane) {
      const Node& node = nodes[at[lane]];
      if (node.is_leaf()) continue;
      const Index children[2] = {at[lane] + 1, node.right};
      at[lane] = children[x[node.axis][lane] >= node.split];
      moved = true;
    }
  }
  for (int lane = 0; lane < kBlock; ++lane) leaves[lane] = nodes[at[lane]].begin / kLeaf;
}

double Design::squared_diameter() const {
  double sum = 0;
  for (int k = 0; k < d; ++k) sum += (high(0)[k] - low(0)[k]) * (high(0)[k] - low(0)[k]);
  return sum;
}

}  // namespace spd
