// Weights from a walk of the k-d tree, which skips the nodes that cannot matter. This strategy
// serves any kernel regression, and never declines a block.
//
// The walk takes the log-weights of every leaf that may matter, and finds each lane's greatest.
// Weights are then taken relative to that, so they never all underflow, and those more than
// `cutoff` bits below it are exactly zero. Skipping a node changes nothing else.
#pragma once

#include "means/high_power.h"
#include "regression/weights/local_linear.h"
#include "regression/weights/weights.h"

namespace spd {

class PrunedWeights final : public Weights<> {
 public:
  // `table` may be null if sum() is never called.
  PrunedWeights(const Kernel& kernel, const PhiTable* table, int degree, double cutoff);

  bool sum(QueryBlock& block, Block* sums, Block& total) override;

  // Finds the leaves that matter at this block, for the calls below.
  void locate(QueryBlock& block);

  // Calls visit(first sample, count, weights) for each leaf that matters, and returns Σ weights.
  template <class Visit>
  Block for_each_leaf(Visit&& visit) {
    Block total = 0.0;
    for (Leaf& leaf : leaves_) {
      const Block* own = weights(leaf);
      visit(leaf.begin, leaf.count,
            is_linear_ ? linear_->adjust(leaf.begin, leaf.count, own) : own);
      total += leaf.mass;
    }
    return total;
  }

  // One lane's weights that matter, by the caller's sample index.
  std::vector<LogWeight> log_weights(int lane);

  // The greatest log-weight.
  const Block& level() const { return level_; }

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
  Block threshold() const { return level_ * (1 + 1e-12) - cutoff_; }
  Block* slot(Index k) { return reinterpret_cast<Block*>(cache_.data()) + k * kLeaf; }

  const Kernel& kernel_;
  const Samples& samples_;
  const PhiTable* table_;
  const double cutoff_;
  const Index slots_;
  Buffer cache_;  // The first leaves' numbers, then one spare slot for the others.
  std::vector<Leaf> leaves_;
  std::unique_ptr<LocalLinear> linear_;
  bool is_linear_ = false;  // Whether the slopes are fitted, and so apply to the weights.
  const QueryBlock* block_ = nullptr;
  Block level_;
  unsigned leaves_seen_ = 0;
};

// The error when a lane has no sample to take its weight.
[[noreturn]] void refuse_leaving_all_out();

}  // namespace spd
