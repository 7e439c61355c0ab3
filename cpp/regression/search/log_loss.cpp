#include "regression/search/log_loss.h"

#include "regression/search/halving.h"

namespace spd {
namespace {

constexpr double kScaleCutoff = 26;  // Bits of a weight that matter here.

}  // namespace

LogLoss::LogLoss(const Design& design, const Array& matrices, Execution& execution)
    : design_(design), execution_(execution), q_(packed_size(matrices.columns())) {
  for (int k = 0; const Column& column : summarise(design, execution)) {
    if (column.spread > 0) varying.push_back(k), spreads.push_back(column.spread);
    ++k;
  }
  const Index n = matrices.count(), p = matrices.columns();
  Buffer whole(n * p * p);
  logarithms(matrices, whole.data(), execution);
  for (Index i = 0; i < n; ++i) {
    for (Index a = 0; a < p; ++a) {
      for (Index b = 0; b <= a; ++b) {
        const double entry = whole[(i * p + a) * p + b] - whole[a * p + b];
        logs_.push_back(a == b ? entry : entry * std::numbers::sqrt2);
      }
    }
  }
  choose_targets();
}

std::vector<double> LogLoss::scales(const Vector& theta) const {
  std::vector<double> all(design_.points.columns(), kInfinity);
  for (Index k = 0; k < theta.size(); ++k) all[varying[k]] = spreads[k] * std::exp(theta[k]);
  return all;
}

Trial LogLoss::operator()(const Vector& theta, bool with_gradient) const {
  const auto samples =
      std::make_shared<Samples>(design_, Metric::of_scales(scales(theta)), execution_);
  const Kernel kernel(samples, Shape::kIsotropic, nullptr, execution_);
  Buffer rows(samples->n * q_);
  for (Index i = 0; i < samples->n; ++i)
    std::copy_n(&logs_[samples->order[i] * q_], q_, &rows[i * q_]);
  const Index count = std::ssize(targets_), d = samples->d;
  const Queries queries{
      count, [&](QueryBlock& block) {
        block.load_left_out([&](int lane) { return samples->rank[targets_[block.start + lane]]; });
        block.steepness = steepness_of(1);
      }};
  std::vector<double> terms(count / kBlock * (d + 1));
  const Index grain = grain_for(std::min<Index>(samples->n, 2000) * 0.05 * (4 + d + q_), kBlock);
  parallel_for(execution_, count, grain, [&](Index begin, Index end) {
    PrunedWeights weights(kernel, nullptr, 0, kScaleCutoff);
    QueryBlock block(*samples, queries);
    for (Index start = begin; start < end; start += kBlock) {
      block.move_to(start, kBlock);
      weights.locate(block);
      add_block(block, weights, rows.data(), with_gradient, &terms[start / kBlock * (d + 1)]);
    }
  });
  Trial trial{theta, Vector::Zero(theta.size()), 1e-24};
  for (Index at = 0; at < std::ssize(terms); at += d + 1) {
    trial.value += terms[at + d];
    for (Index k = 0; k < theta.size(); ++k) trial.gradient[k] += terms[at + varying[k]];
  }
  return trial;
}

// Whole blocks of the tree, whose samples stay near one another under any scales.
void LogLoss::choose_targets() {
  const Samples samples(design_, Metric::of_scales(scales(Vector::Zero(varying.size()))),
                        execution_);
  const std::vector<double> shares = block_shares(samples.weights);
  const Index wanted = samples.n > kMostTargets ? kMostTargets / kBlock : 1 << 30;
  for (const auto& [block, chance] : draw_blocks(shares, wanted)) {
    for (Index i = block * kBlock; i < (block + 1) * kBlock; ++i) {
      targets_.push_back(samples.order[std::min(i, samples.n - 1)]);
      shares_.push_back(i < samples.n ? samples.weights[i] / chance : 0);
    }
  }
  const double total = sum(shares_);
  // Samples that are left out together count as one.
  std::vector<double> of_groups(samples.n);
  for (std::size_t i = 0; i < shares_.size(); ++i) {
    of_groups[samples.groups[samples.rank[targets_[i]]]] += shares_[i] /= total;
  }
  effective_size =
      1 / std::inner_product(of_groups.begin(), of_groups.end(), of_groups.begin(), 0.0);
}

// With residuals r = Ŷ - Y and offsets u in scales, ∂‖r‖²/∂θₖ = 2 Σⱼ πⱼ r·(Yⱼ - Ŷ) uⱼₖ². Writes
// the block's part of each derivative, and then of the loss.
void LogLoss::add_block(const QueryBlock& block, PrunedWeights& weights, const double* rows,
                        bool with_gradient, double* out) const {
  const int d = block.samples.d;
  std::vector<Block> residuals(q_, 0.0), slopes(d, 0.0);
  const Block norm = 1.0 / weights.for_each_leaf([&](Index begin, int count, const Block* w) {
    accumulate(w, rows + begin * q_, q_, count, residuals.data());
  });
  Block square = 0.0, at_mean = 0.0;
  for (Index c = 0; c < q_; ++c) {
    Block own;
    for (int lane = 0; lane < kBlock; ++lane)
      own[lane] = logs_[targets_[block.start + lane] * q_ + c];
    const Block mean = residuals[c] * norm;
    residuals[c] = mean - own;
    square += residuals[c] * residuals[c], at_mean += residuals[c] * mean;
  }
  const Block share = Block::load(&shares_[block.start]);
  out[d] = lane_sum(share * square);
  if (!with_gradient) return;
  weights.for_each_leaf([&](Index begin, int count, const Block* w) {
    Block pulls[kLeaf];
    for (int j = 0; j < count; ++j) {
      Block pull = -at_mean;
      for (Index c = 0; c < q_; ++c) pull += residuals[c] * rows[(begin + j) * q_ + c];
      pulls[j] = pull * w[j];
    }
    for (int k = 0; k < d; ++k) {
      Block slope = slopes[k];
      for (int j = 0; j < count; ++j) {
        const Block u = block.x[k] - block.samples.point(begin + j)[k];
        slope += pulls[j] * u * u;
      }
      slopes[k] = slope;
    }
  });
  for (int k = 0; k < d; ++k) out[k] = lane_sum(2.0 * share * norm * slopes[k]);
}

}  // namespace spd
