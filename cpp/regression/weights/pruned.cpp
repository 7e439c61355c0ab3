#include "regression/weights/pruned.h"

#include <stdexcept>

namespace spd {
namespace {

constexpr Index kCacheBytes = 1 << 19;  // The second-level cache holds this much.
constexpr double kLeastBits = -1000;    // Lighter weights would make denormal products.

// Replaces each number x by 2^(x - origin), and returns their sum. The first loop needs every
// register, so it is kept out of line and the sum has a loop of its own.
[[gnu::noinline]] Block relative_weights(Block* numbers, int count, const Block& origin,
                                         double floor) {
  for (int j = 0; j < count; ++j) numbers[j] = exp2_above(numbers[j] - origin, floor);
  Block sum = numbers[0];
  for (int j = 1; j < count; ++j) sum += numbers[j];
  return sum;
}

}  // namespace

void refuse_leaving_all_out() {
  throw std::invalid_argument(
      "leave_out_radius leaves some sample no other of positive weight to be predicted from");
}

PrunedWeights::PrunedWeights(const Kernel& kernel, const PhiTable* table, int degree, double cutoff)
    : kernel_(kernel),
      samples_(kernel.samples),
      table_(table),
      cutoff_(cutoff),
      slots_(std::min<Index>(ceil_div(samples_.n, kLeaf), kCacheBytes / (kLeaf * sizeof(Block)))),
      cache_((slots_ + 1) * kLeaf * kBlock) {
  leaves_.reserve(slots_);
  if (degree == 1) linear_ = std::make_unique<LocalLinear>(samples_);
}

bool PrunedWeights::sum(QueryBlock& block, Block* sums, Block& total) {
  locate(block);
  total += for_each_leaf([&](Index begin, int count, const Block* weights) {
    add_terms(*table_, begin, count, weights, sums);
  });
  return true;
}

void PrunedWeights::locate(QueryBlock& block) {
  block.load();
  block_ = &block;
  leaves_.clear();
  level_ = -kInfinity;
  walk(0);
  if (!all(level_ > -kInfinity)) refuse_leaving_all_out();
  if (leaves_.size() > 1) {
    const Block bar = threshold();
    std::erase_if(leaves_, [&](const Leaf& leaf) { return all(leaf.peak < bar); });
  }
  if (!linear_) return;
  // A slope can magnify the rounding of a sum, which must then not depend on the walk's order.
  std::ranges::sort(leaves_, {}, &Leaf::begin);
  is_linear_ = false;
  linear_->fit(*this, block.x.data());
  is_linear_ = true;
}

void PrunedWeights::walk(Index index) {
  const Node& node = samples_.nodes[index];
  const Block* x = block_->x.data();
  // A bound costs as much as three samples, and in many dimensions a small box excludes little.
  if (samples_.n > kLeaf && node.end - node.begin >= 4 * samples_.d) {
    const double *low = samples_.low(index), *high = samples_.high(index);
    const double *curvature = kernel_.curvature(index), steepness = block_->steepness;
    Block nearest = 0.0, farthest = 0.0;
    for (int k = 0; k < samples_.d; ++k) {
      const Block below = low[k] - x[k], above = x[k] - high[k];
      const Block near = max(max(below, above), 0.0), far = min(below, above);
      nearest += curvature[k] * near * near;
      farthest += curvature[k] * far * far;
    }
    const Mask<kBlock> negligible = kernel_.peak(index) - steepness * nearest < threshold();
    if (all(negligible)) return;
    // If some lane needs even the far corner, nothing below can be skipped.
    if (!node.is_leaf() && all(steepness * farthest > cutoff_)) {
      // The nearer child first, for a lane that needs this node, so that its level rises early.
      const bool left_first = x[node.axis][first_lane(~negligible)] < node.split;
      walk(left_first ? index + 1 : node.right);
      walk(left_first ? node.right : index + 1);
      return;
    }
  }
  for (Index begin = node.begin; begin < node.end; begin += kLeaf) {
    take(begin, filled(kLeaf, begin, node.end));
  }
}

void PrunedWeights::take(Index begin, int count) {
  if (++leaves_seen_ % 256 == 0) checkpoint();
  const Index k = std::min(std::ssize(leaves_), slots_);
  const Block peak = evaluate(begin, count, slot(k));
  level_ = max(peak, level_);
  if (all(peak < threshold())) return;
  leaves_.push_back(
      {peak, peak, begin, count, k < slots_ ? Held::kLogarithms : Held::kNothing, slot(k)});
}

Block PrunedWeights::evaluate(Index begin, int count, Block* out) const {
  const Block peak = kernel_.log_weights(block_->x.data(), block_->steepness, begin, count, out);
  if (!block_->may_leave_out(begin)) return peak;
  Block rest = -kInfinity;
  for (int j = 0; j < count; ++j) {
    out[j] = select(block_->leaves_out(begin + j), Block(-kInfinity), out[j]);
    rest = max(out[j], rest);
  }
  return rest;
}

const Block* PrunedWeights::weights(Leaf& leaf) {
  if (leaf.held == Held::kWeights) return leaf.slot;
  if (leaf.held == Held::kNothing) {
    if (++leaves_seen_ % 256 == 0) checkpoint();
    evaluate(leaf.begin, leaf.count, leaf.slot);
  }
  leaf.mass = relative_weights(leaf.slot, leaf.count, level_, std::max(-cutoff_, kLeastBits));
  if (leaf.held == Held::kLogarithms) leaf.held = Held::kWeights;
  return leaf.slot;
}

std::vector<LogWeight> PrunedWeights::log_weights(int lane) {
  std::vector<LogWeight> result;
  Block* spare = slot(slots_);
  for (const Leaf& leaf : leaves_) {
    evaluate(leaf.begin, leaf.count, spare);
    for (int j = 0; j < leaf.count; ++j) {
      const double bits = spare[j][lane] - level_[lane];
      if (bits > -cutoff_) result.push_back({samples_.order[leaf.begin + j], bits});
    }
  }
  return result;
}

}  // namespace spd
