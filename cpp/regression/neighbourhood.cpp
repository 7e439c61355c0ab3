#include "regression/neighbourhood.h"

namespace spd {
namespace {

constexpr Index kMostSlots = 128;        // Half a megabyte, which the second-level cache holds.
constexpr double kDistantLevel = -8192;  // There the rounding of a log-weight reaches 1e-12.
constexpr double kFloor = -1000;         // Weights below 2^kFloor would make denormal products.

// Replaces each number x by 2^(x - origin), and returns their sum. The first loop needs every
// register, so it is kept out of line and the sum has a loop of its own.
[[gnu::noinline]] Block exponentiate(Block* numbers, int count, const Block& origin, double floor) {
  for (int j = 0; j < count; ++j) numbers[j] = exp2_above(numbers[j] - origin, floor);
  Block sum = numbers[0];
  for (int j = 1; j < count; ++j) sum += numbers[j];
  return sum;
}

}  // namespace

Neighbourhood::Neighbourhood(const Kernel& kernel, double cutoff, bool skips)
    : probe{std::vector<Block>(kernel.design.d)},
      kernel_(kernel),
      design_(kernel.design),
      cutoff_(cutoff),
      skips_(skips),
      slots_(std::min(ceil_div(design_.n, kLeaf), kMostSlots)),
      cache_((slots_ + 1) * kLeaf * kBlock) {
  leaves_.reserve(slots_);
}

void Neighbourhood::locate() {
  leaves_.clear();
  distant_.clear();
  level_ = -kInfinity;
  walk(0);
  if (skips_ && leaves_.size() > 1) {
    const Block bar = threshold();
    std::erase_if(leaves_, [&](const Leaf& leaf) { return all(leaf.peak < bar); });
  }
  if (any(level_ < kDistantLevel)) [[unlikely]] {
    find_distant_lanes();
  }
}

void Neighbourhood::walk(Index index) {
  const Node& node = design_.nodes[index];
  // A bound costs as much as three samples, and in many dimensions a small box excludes little.
  if (skips_ && design_.n > kLeaf && node.end - node.begin >= 4 * design_.d) {
    const double *low = design_.low(index), *high = design_.high(index);
    const double* curvature = kernel_.curvature(index);
    Block nearest = 0.0, farthest = 0.0;
    for (int k = 0; k < design_.d; ++k) {
      const Block below = low[k] - probe.x[k], above = probe.x[k] - high[k];
      const Block near = max(max(below, above), 0.0), far = min(below, above);
      nearest += curvature[k] * near * near;
      farthest += curvature[k] * far * far;
    }
    const Mask<kBlock> negligible = kernel_.peak(index) - probe.steepness * nearest < threshold();
    if (all(negligible)) return;
    // If some lane needs even the far corner, nothing below can be skipped.
    if (!node.is_leaf() && all(probe.steepness * farthest > cutoff_)) {
      // The nearer child first, for a lane that needs this node, so that its level rises early.
      const bool left_first = probe.x[node.axis][first_lane(~negligible)] < node.split;
      walk(left_first ? index + 1 : node.right);
      walk(left_first ? node.right : index + 1);
      return;
    }
  }
  for (Index begin = node.begin; begin < node.end; begin += kLeaf) {
    take(begin, filled(kLeaf, begin, node.end));
  }
}

void Neighbourhood::take(Index begin, int count) {
  if (++leaves_seen_ % 256 == 0) checkpoint();
  const Index k = std::min(std::ssize(leaves_), slots_);
  const Block peak = evaluate(begin, count, slot(k));
  level_ = max(peak, level_);
  if (skips_ && all(peak < threshold())) return;
  leaves_.push_back(
      {peak, peak, begin, count, k < slots_ ? Held::kLogarithms : Held::kNothing, slot(k)});
}

Block Neighbourhood::evaluate(Index begin, int count, Block* out) const {
  const Block peak = kernel_.log_weights(probe.x.data(), probe.steepness, begin, count, out);
  if (!probe.may_leave_out(design_, begin)) return peak;
  Block rest = -kInfinity;
  for (int j = 0; j < count; ++j) {
    out[j] = select(probe.group == design_.groups[begin + j], Block(-kInfinity), out[j]);
    rest = max(out[j], rest);
  }
  return rest;
}

const Block* Neighbourhood::weights(Leaf& leaf) {
  Block* __restrict numbers = leaf.slot;
  if (leaf.held == Held::kWeights) return numbers;
  Block origin = level_;
  if (leaf.held == Held::kNothing || !distant_.empty()) {
    if (++leaves_seen_ % 256 == 0) checkpoint();
    if (distant_.empty()) {
      evaluate(leaf.begin, leaf.count, numbers);
    } else {
      relative_log_weights(leaf, numbers);
      origin = 0.0;
    }
  }
  leaf.mass = exponentiate(numbers, leaf.count, origin, std::max(-cutoff_, kFloor));
  if (leaf.held == Held::kLogarithms) leaf.held = Held::kWeights;
  return numbers;
}

bool Neighbourhood::is_candidate(Index sample, int lane, const Block& log_weight) const {
  return !(log_weight[lane] < level_[lane] * (1 + 1e-12) - cutoff_) &&
         design_.weights[sample] > 0 &&
         !(probe.leaves_out && probe.group[lane] == design_.groups[sample]);
}

void Neighbourhood::find_distant_lanes() {
  // A sample that stands alone has all the weight, whatever the rounding.
  const Block bar = threshold();
  Block rivals = 0.0;
  for (const Leaf& leaf : leaves_) {
    if (leaf.held == Held::kNothing) evaluate(leaf.begin, leaf.count, leaf.slot);
    for (int j = 0; j < leaf.count; ++j) rivals += keep(~(leaf.slot[j] < bar), Block(1.0));
  }
  for (int lane = 0; lane < kBlock; ++lane) {
    if (level_[lane] >= kDistantLevel || (rivals[lane] == 1 && level_[lane] > -kInfinity)) continue;
    distant_.push_back({lane, -1, std::vector<double>(design_.d)});
    store_lane(probe.x.data(), design_.d, lane, distant_.back().x.data());
  }
  for (const Leaf& leaf : leaves_) {
    if (distant_.empty()) return;
    if (++leaves_seen_ % 16 == 0) checkpoint();
    if (leaf.held == Held::kNothing) evaluate(leaf.begin, leaf.count, leaf.slot);
    for (auto& [lane, heaviest, x] : distant_) {
      for (Index i = leaf.begin; i < leaf.begin + leaf.count; ++i) {
        if (!is_candidate(i, lane, leaf.slot[i - leaf.begin])) continue;
        if (heaviest < 0 || kernel_.log_ratio(x.data(), probe.steepness, i, heaviest) > 0)
          heaviest = i;
      }
    }
  }
}

void Neighbourhood::relative_log_weights(const Leaf& leaf, Block* out) const {
  evaluate(leaf.begin, leaf.count, out);
  for (int j = 0; j < leaf.count; ++j) {
    const Block rough = out[j];
    out[j] = rough - level_;
    for (const auto& [lane, heaviest, x] : distant_) {
      out[j][lane] = is_candidate(leaf.begin + j, lane, rough)
                         ? std::min(0.0, kernel_.log_ratio(x.data(), probe.steepness,
                                                           leaf.begin + j, heaviest))
                         : -kInfinity;
    }
  }
}

std::vector<LogWeight> Neighbourhood::log_weights(int lane) {
  std::vector<LogWeight> result;
  Block* spare = slot(slots_);
  for (const Leaf& leaf : leaves_) {
    relative_log_weights(leaf, spare);
    for (int j = 0; j < leaf.count; ++j) {
      if (spare[j][lane] > -cutoff_)
        result.push_back({design_.order[leaf.begin + j], spare[j][lane]});
    }
  }
  return result;
}

}  // namespace spd
