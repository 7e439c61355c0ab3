// The weights of the samples at a block of queries, one query in each lane.
//
// A walk of the tree takes the log-weights of every leaf that may matter, and finds each lane's
// greatest. Weights are then taken relative to that, so they never all underflow, and those more
// than `cutoff` bits below it are exactly zero. Skipping a node changes nothing else.
#pragma once

#include "means/high_power.h"
#include "regression/kernel.h"

namespace spd {

// One block of queries, in the design's coordinates.
struct Probe {
  std::vector<Block> x;
  double steepness = 0;
  bool leaves_out = false;
  Block group = 0.0;  // The group that each lane leaves out.
  double lowest_group = 0, highest_group = 0;

  // Whether some lane may leave out a sample of the leaf that starts here.
  bool may_leave_out(const Design& design, Index begin) const {
    const auto [lowest, highest] = design.group_ranges[begin / kLeaf];
    return leaves_out && lowest <= highest_group && highest >= lowest_group;
  }
};

class Neighbourhood {
 public:
  // `skips` is false only to measure what skipping gains.
  Neighbourhood(const Kernel& kernel, double cutoff, bool skips);

  // Precondition: each lane has a sample of positive weight that it does not leave out.
  void locate();

  void sort_leaves() { std::ranges::sort(leaves_, {}, &Leaf::begin); }

  // Calls visit(first sample, count, weights) for each leaf that matters, and returns Σ weights.
  template <class Visit>
  Block for_each_leaf(Visit&& visit) {
    Block total = 0.0;
    for (Leaf& leaf : leaves_) {
      visit(leaf.begin, leaf.count, weights(leaf));
      total += leaf.mass;
    }
    return total;
  }

  // One lane's weights that matter, by the caller's sample index.
  std::vector<LogWeight> log_weights(int lane);

  // The greatest log-weight.
  const Block& level() const { return level_; }

  Probe probe;

 private:
  enum class Held { kNothing, kLogarithms, kWeights };
  struct Leaf {
    Block peak, mass;
    Index begin;
    int count;
    Held held;
    Block* slot;
  };

  void walk(Index node);
  void take(Index begin, int count);
  Block evaluate(Index begin, int count, Block* out) const;
  const Block* weights(Leaf& leaf);
  void relative_log_weights(const Leaf& leaf, Block* out) const;
  void find_distant_lanes();
  bool is_candidate(Index sample, int lane, const Block& log_weight) const;
  Block threshold() const { return level_ * (1 + 1e-12) - cutoff_; }
  Block* slot(Index k) { return reinterpret_cast<Block*>(cache_.data()) + k * kLeaf; }

  const Kernel& kernel_;
  const Design& design_;
  const double cutoff_;
  const bool skips_;
  const Index slots_;
  Buffer cache_;  // The first leaves' numbers, then one spare slot for the others.
  std::vector<Leaf> leaves_;
  Block level_;
  unsigned leaves_seen_ = 0;

  // A lane so far out that its log-weights have lost digits takes ratios to its heaviest sample.
  struct Distant {
    int lane;
    Index heaviest;
    std::vector<double> x;
  };
  std::vector<Distant> distant_;
};

}  // namespace spd
