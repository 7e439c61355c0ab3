#include "regression/sweep.h"

namespace spd {
namespace {

constexpr Index kMostSamples = 2048;  // Beyond, the table leaves the cache and skipping gains more.
constexpr double kMostBits = 450;     // Two such factors and the cutoff fit the range of float64.
constexpr double kMostCutoff = 100;
constexpr double kUnevenBits = 2e-12;  // The error that the rounding of the axis may bring.
constexpr int kAnchor = kBlock / 2;

}  // namespace

Sweep::Sweep(const Kernel& kernel, double steepness, double cutoff,
             const std::vector<std::span<const double>>& axes)
    : kernel_(kernel),
      steepness_(steepness),
      cutoff_(cutoff),
      length_(std::ssize(axes.back())),
      runs_per_line_(ceil_div(length_, kRun)) {
  const Design& design = kernel.design;
  const std::span<const double> axis = axes.back();
  for (int k = 0; k + 1 < design.d; ++k) lines_ *= std::ssize(axes[k]);
  if (length_ < 4 * kBlock || lines_ * length_ < 8 * kRun || design.n > kMostSamples ||
      cutoff > kMostCutoff)
    return;

  const double step = (axis.back() - axis.front()) / (length_ - 1);
  double unevenness = 0;  // In steps.
  for (Index k = 0; k < length_; ++k) {
    unevenness = std::max(unevenness, std::abs((axis[k] - axis[0]) - k * step) / std::abs(step));
  }
  if (!std::isnormal(step) || unevenness > 1e-9) return;
  step_ = design.last_axis_factor() * step;
  most_bits_ = std::min(kMostBits, kUnevenBits * kAnchor / (unevenness + 1e-300));

  const Index blocks = std::min<Index>(kBlock, ceil_div(length_, kBlock));
  for (int lane = 0; lane < kBlock; ++lane) offsets_[lane] = lane - kAnchor;
  std::vector<double> bends(design.n);
  for (Index i = 0; i < design.n; ++i) {
    bends[i] = steepness * std::pow(kernel.whitener(i, design.d - 1, design.d - 1) * step_, 2);
  }
  last_block_ = blocks - 1;
  if (!(2 * std::ranges::max(bends) * kBlock * last_block_ * kAnchor < 2 * most_bits_)) return;
  for (Index b = 0; b < blocks; ++b) {
    for (double bend : bends)
      drift_.push_back(exp2_above(-2 * bend * kBlock * b * offsets_, -1000));
  }
}

bool Sweep::find_factors(const double* x, Block* along) const {
  const int last = kernel_.design.d - 1;
  for (Index i = 0; i < kernel_.design.n; ++i) {
    const double stride = kernel_.whitener(i, last, last) * step_;
    const double slope = -2 * steepness_ * stride * kernel_.whitened(x, i, last);
    const double bend = steepness_ * stride * stride;
    const double steepest =
        std::max(std::abs(slope), std::abs(slope - 2 * bend * kBlock * last_block_));
    if (!((steepest + bend * kAnchor) * kAnchor < most_bits_)) return false;
    along[i] = (slope - bend * offsets_) * offsets_;
  }
  for (Index i = 0; i < kernel_.design.n; ++i) along[i] = exp2_above(along[i], -1000);
  return true;
}

void Sweep::answer(Predictor& predictor, const Queries& queries, Index begin, Index end,
                   double* out) const {
  const Index n = kernel_.design.n;
  const int d = kernel_.design.d;
  Neighbourhood anchors(kernel_, cutoff_ + 2 * most_bits_, true);
  std::vector<Block> along(n);
  std::vector<double> x(d);
  Block weights[kLeaf];
  for (Index run = begin; run < end; ++run) {
    const Index line = run / runs_per_line_ * length_, first = line + run % runs_per_line_ * kRun;
    const Index last = std::min(first + kRun, line + length_);
    queries.load(first, anchors.probe);
    store_lane(anchors.probe.x.data(), d, 0, x.data());
    x.back() += kAnchor * step_;
    if (last - first <= 2 * kBlock || !find_factors(x.data(), along.data())) {
      predictor.answer(queries, first, last, out);
      continue;
    }
    for (int k = 0; k < d; ++k) anchors.probe.x[k] = x[k];
    anchors.probe.x.back() += min(offsets_ + kAnchor, last_block_) * (kBlock * step_);
    anchors.locate();

    for (Index start = first, b = 0; start < last; start += kBlock, ++b) {
      double* stack = out + start * predictor.size;
      predictor.start(stack);
      Block total = 0.0;
      anchors.for_each_leaf([&](Index sample, int count, const Block* anchored) {
        const Block* __restrict factors = &along[sample], * __restrict drift =
                                                              &drift_[b * n + sample];
        Block mass = total;
        for (int j = 0; j < count; ++j) {
          const Block weight = factors[j] * drift[j] * anchored[j][b];
          weights[j] = weight;
          mass += weight;
        }
        total = mass;
        predictor.add(sample, count, weights);
      });
      predictor.finish(total, filled(kBlock, start, last), stack);
    }
  }
}

}  // namespace spd
