#include "regression/tree.h"

#include <numeric>

namespace spd {
namespace {

constexpr Index kSubtree = 8192;  // Samples that one task arranges down to the leaves.
constexpr Index kAxisVotes = 64;  // Samples that decide a node's widest axis.

// Splits nodes at the median of their widest axis, rounded to whole leaves.
class Splitter {
 public:
  Splitter(const double* points, int d, std::vector<Index>& order, std::vector<Node>& nodes)
      : points_(points), d_(d), order_(order), nodes_(nodes) {}

  // Returns whether the children are still to be split.
  bool split(Index index) {
    Node& node = nodes_[index];
    if (node.end - node.begin <= kLeaf) {
      // In leave-one-out the halves of a leaf may be blocks of queries, which should be compact.
      if (kBlock < kLeaf && node.end - node.begin > kLeaf / 2)
        partition(node, node.begin + kLeaf / 2);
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
    const Index count = node.end - node.begin, step = ceil_div(count, kAxisVotes);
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

std::vector<Node> grow_tree(const double* points, int d, std::vector<Index>& order,
                            Execution& execution) {
  const Index n = std::ssize(order);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Node> nodes(2 * ceil_div(n, kLeaf) - 1);
  nodes[0] = {0, n};
  for (std::vector<Index> level{0}; !level.empty();) {
    std::vector<char> unfinished(level.size());
    parallel_for(execution, std::ssize(level), 1, [&](Index k, Index) {
      unfinished[k] = Splitter(points, d, order, nodes).split(level[k]);
    });
    std::vector<Index> next;
    for (std::size_t k = 0; k < level.size(); ++k) {
      if (unfinished[k]) next.insert(next.end(), {level[k] + 1, nodes[level[k]].right});
    }
    level = std::move(next);
  }
  return nodes;
}

void find_leaves(const std::vector<Node>& nodes, const Block* x, Index* leaves) {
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

}  // namespace spd
