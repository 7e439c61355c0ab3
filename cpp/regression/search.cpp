#include "regression/search.h"

#include <stdexcept>

#include "core/progress.h"
#include "regression/brent.h"
#include "regression/race.h"

namespace spd {
namespace {

constexpr Index kFewSamples = 256;       // Up to here the scan is finer.
constexpr Index kManySamples = 2048;     // Above this the scan is a race.
constexpr double kSearchPrecision = 24;  // Bits of a prediction, with many samples.

// The least positive squared distance between samples that are close in the tree, or infinity.
double closest_squared(const Kernel& kernel, Execution& execution) {
  const Design& design = kernel.design;
  const Index grain = grain_for(kLeaf * design.d * 3.0);
  std::vector<double> least(ceil_div(design.n, grain), kInfinity);
  parallel_for(execution, design.n, grain, [&](Index begin, Index end) {
    const Index reach = design.n > kManySamples ? 4 : kLeaf;
    for (Index i = begin; i < end; ++i) {
      for (Index j = std::max<Index>(0, i - reach); j < std::min(design.n, i + reach); ++j) {
        const double square = kernel.squared_distance(design.point(j), i);
        if (square > 0) least[begin / grain] = std::min(least[begin / grain], square);
      }
    }
  });
  return std::ranges::min(least);
}

// The loss of one smoother against u = -log₂ steepness, which is log₂ h plus a constant.
class Curve {
 public:
  Curve(const Smoother& smoother, Execution& execution)
      : smoother_(smoother),
        execution_(execution),
        is_large_(smoother.design.n > kManySamples),
        heaviest_(std::ranges::max(smoother.design.weights)) {
    lay_out();
  }

  // Finds the local minima of the scan.
  std::vector<Index> scan() {
    std::vector<Index> starts;
    {
      const ProgressRange racing(execution_, 0.0, 0.4);
      const Scan curve{std::ssize(at_), [&](std::span<const Index> points, auto blocks) {
                         std::vector<double> us;
                         for (Index k : points) us.push_back(at_[k]);
                         const auto rows = measure(us, blocks);
                         for (Index i = 0; blocks.empty() && i < std::ssize(us); ++i)
                           losses_[points[i]] = sum(rows[i]);
                         return rows;
                       }};
      starts = is_large_ ? race(curve, smoother_.design.weights) : every_valley(curve);
    }
    const ProgressRange descent(execution_, 0.4, 1.0);
    std::vector<Index> minima;
    for (Index k : starts) {
      while (k > 0 && loss(k - 1) < loss(k)) --k;
      while (k < last() && loss(k + 1) <= loss(k)) ++k;
      if (std::ranges::find(minima, k) == minima.end()) minima.push_back(k);
    }
    return minima;
  }

  double loss(Index k) {
    if (std::isinf(losses_[k])) losses_[k] = loss_at(at_[k]);
    return losses_[k];
  }

  // A generous guess at the least loss between the neighbours of a minimum of the scan.
  double promise(Index k) {
    if (k == 0 || k == last()) return loss(k);
    return loss(k) - (is_large_ ? 0.25 : 2.0) * (std::max(loss(k - 1), loss(k + 1)) - loss(k));
  }

  struct Minimum {
    Evaluated point;
    Limit limit;
  };

  Minimum refine(Index k) {
    const auto ties = [&](Index other) { return !is_lower(loss(k), losses_[other]); };
    if (ties(last())) return {{at_.back(), loss(last())}, Limit::kConstant};
    // On the plateau where only the nearest sample counts, this is the widest bandwidth.
    if (k == 0 || ties(0) || (ties(k - 1) && at_[k] <= nearest_))
      return {{at_[k], loss(k)}, Limit::kNearest};
    const auto point = [&](Index i) { return Evaluated{at_[i], loss(i)}; };
    return {minimise([&](double u) { return loss_at(u); }, point(k - 1), point(k), point(k + 1),
                     is_large_ ? 4e-3 : 2e-7),
            Limit::kNone};
  }

  // Whether a is below b by more than rounding.
  bool is_lower(double a, double b) const {
    return a * (1 + 1e-12) + 1e-26 * smoother_.design.n < b;
  }

 private:
  Index last() const { return std::ssize(at_) - 1; }

  // The fewer samples carry the weight, the rougher the loss. It has narrow dips where the slopes
  // of a linear fit set in, and where a heavy sample takes over from a near one.
  double scan_step() const {
    double total = 0, squares = 0;
    for (double weight : smoother_.design.weights) {
      total += weight / heaviest_;
      squares += (weight / heaviest_) * (weight / heaviest_);
    }
    const double effective = total * total / squares;
    if (effective > kFewSamples) return 1;
    return smoother_.degree == 1 || 4 * effective < smoother_.design.n ? 0.25 : 0.5;
  }

  void lay_out() {
    const Kernel& kernel = smoother_.kernel;
    const ProgressRange instant(execution_, 0.0, 0.0);
    const double closest = closest_squared(kernel, execution_);
    if (std::isinf(closest)) {  // The samples coincide, so any bandwidth will do.
      at_ = {-std::log2(kernel.steepness(1))};
    } else {
      double spread = 0;
      for (double amplitude : kernel.amplitudes) {
        if (std::isfinite(amplitude)) spread = std::max(spread, -amplitude);
      }
      nearest_ = std::max(std::log2(closest / (64 + spread)), -990.0);
      const double widest =
          std::min(std::log2(kernel.stiffest) + std::log2(kernel.design.squared_diameter()), 960.0);
      // The loss nears its limits geometrically, so the tails need few points.
      for (double octaves : {16, 8, 4, 2}) at_.push_back(nearest_ - octaves);
      const double step = scan_step();
      for (double u = nearest_; at_.back() < widest + 2; u += step) at_.push_back(u);
      for (double octaves : {2, 4, 8, 26}) at_.push_back(at_.back() + octaves);
    }
    losses_.assign(at_.size(), kInfinity);
  }

  std::vector<std::vector<double>> measure(const std::vector<double>& us,
                                           std::span<const Index> blocks) const {
    std::vector<double> steepnesses;
    for (double u : us) steepnesses.push_back(std::exp2(-u));
    const double precision = is_large_ ? kSearchPrecision : Smoother::kFullPrecision;
    return smoother_.block_losses(steepnesses, blocks, precision, heaviest_, execution_);
  }

  double loss_at(double u) const {
    const ProgressRange unknown(execution_, 0.0, 0.0);
    return sum(measure({u}, {})[0]);
  }

  const Smoother& smoother_;
  Execution& execution_;
  const bool is_large_;
  const double heaviest_;
  double nearest_ = 0;
  std::vector<double> at_, losses_;  // Losses are infinite until measured on every sample.
};

Choice compare_at(std::span<const Smoother* const> smoothers, double bandwidth,
                  Execution& execution) {
  const Index count = std::ssize(smoothers);
  std::vector<double> losses;
  for (const Smoother* smoother : smoothers) {
    const ProgressRange part(execution, std::ssize(losses), std::ssize(losses) + 1, count);
    const double steepness = smoother->kernel.steepness(bandwidth);
    const double heaviest = std::ranges::max(smoother->design.weights);
    losses.push_back(sum(smoother->block_losses({&steepness, 1}, {}, Smoother::kFullPrecision,
                                                heaviest, execution)[0]));
  }
  return {std::ranges::min_element(losses) - losses.begin(), bandwidth, Limit::kNone};
}

}  // namespace

Choice search(std::span<const Smoother* const> smoothers, std::optional<double> bandwidth,
              Execution& execution) {
  if (bandwidth) return compare_at(smoothers, *bandwidth, execution);
  const Index count = std::ssize(smoothers);
  std::vector<Curve> curves;
  std::vector<std::pair<Index, Index>> valleys;
  double lowest = kInfinity;
  for (Index i = 0; i < count; ++i) {
    const ProgressRange scanning(execution, 0.7 * i / count, 0.7 * (i + 1) / count);
    for (Index k : curves.emplace_back(*smoothers[i], execution).scan()) {
      valleys.emplace_back(i, k);
      lowest = std::min(lowest, curves[i].loss(k));
    }
  }

  Index winner = -1;
  Curve::Minimum best{};
  for (Index done = 0; const auto& [i, k] : valleys) {
    const ProgressRange refining(execution, 0.7 + 0.3 * done++ / valleys.size(), 1.0);
    if (curves[i].is_lower(lowest, curves[i].promise(k))) continue;
    const Curve::Minimum found = curves[i].refine(k);
    if (winner < 0 || curves[i].is_lower(found.point.value, best.point.value))
      winner = i, best = found;
  }
  const long double chosen = smoothers[winner]->kernel.bandwidth(std::exp2(-best.point.at));
  if (best.limit == Limit::kNone && (chosen < kSmallest || chosen > kLargest)) {
    throw std::invalid_argument(
        "the best bandwidth is outside the range of float64; rescale X or P");
  }
  return {winner, static_cast<double>(std::clamp<long double>(chosen, kSmallest, kLargest)),
          best.limit};
}

}  // namespace spd
