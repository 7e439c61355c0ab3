#include "regression/search/bandwidth.h"

#include "core/progress.h"
#include "regression/search/brent.h"
#include "regression/search/halving.h"
#include "regression/search/spacing.h"

namespace spd {
namespace {

constexpr Index kFewSamples = 256;  // Up to here the scan is finer.

// The loss of one model against u = log₂ h.
class Curve {
 public:
  Curve(const Model& model, const LeaveOneOut& leave_one_out, Execution& execution)
      : model_(model),
        leave_one_out_(leave_one_out),
        execution_(execution),
        is_large_(search_precision(model.samples()) < Model::kFullPrecision) {
    for (double weight : model.samples().weights) total_weight_ += weight;
  }

  // Finds the local minima of a scan that starts at the floor.
  std::vector<Index> scan(const Floors& floors, double least) {
    lay_out(floors, least);
    std::vector<Index> starts;
    {
      const ProgressRange scanning(execution_, 0.0, 0.4);
      const Scan curve{std::ssize(at_), [&](std::span<const Index> points, auto blocks) {
                         std::vector<double> us;
                         for (Index k : points) us.push_back(at_[k]);
                         const auto rows = measure(us, blocks);
                         for (Index i = 0; blocks.empty() && i < std::ssize(us); ++i) {
                           losses_[points[i]] = sum(rows[i]);
                         }
                         return rows;
                       }};
      starts =
          is_large_ ? successive_halving(curve, model_.samples().weights) : every_valley(curve);
    }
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
    RangeEnd limit;
  };

  Minimum refine(Index k) {
    const auto ties = [&](Index other) { return !is_lower(loss(k), losses_[other]); };
    if (ties(last())) return {{at_.back(), loss(last())}, RangeEnd::kConstant};
    // On a plateau where only the nearest sample counts, this is the widest bandwidth.
    if (k == 0 || ties(0)) return {{at_[k], loss(k)}, RangeEnd::kNearest};
    const auto point = [&](Index i) { return Evaluated{at_[i], loss(i)}; };
    return {minimise([&](double u) { return loss_at(u); }, point(k - 1), point(k), point(k + 1),
                     is_large_ ? 4e-3 : 2e-7),
            RangeEnd::kNone};
  }

  // Whether a is below b by more than rounding.
  bool is_lower(double a, double b) const { return a * (1 + 1e-12) + 1e-26 * total_weight_ < b; }

 private:
  Index last() const { return std::ssize(at_) - 1; }

  // The fewer samples carry the weight, the rougher the loss. It has narrow dips where the slopes
  // of a linear fit set in, and where a heavy sample takes over from a near one.
  double scan_step() const {
    double squares = 0;
    for (double weight : model_.samples().weights) squares += std::pow(weight / total_weight_, 2);
    if (1 / squares > kFewSamples) return 1;
    return model_.degree == 1 || 4 / squares < model_.samples().n ? 0.25 : 0.5;
  }

  void lay_out(const Floors& floors, double least) {
    if (floors.usual == 0) {  // The samples coincide, so any bandwidth will do.
      at_ = {0};
    } else {
      const double floor = floors.choose([&](const std::vector<double>& bandwidths) {
        std::vector<double> losses;
        for (double h : bandwidths) losses.push_back(loss_at(std::log2(h)));
        return losses;
      });
      const double first = std::log2(std::max(floor, least)), step = scan_step();
      const double widest =
          std::log2(model_.kernel->stiffest * model_.samples().squared_diameter());
      at_ = {first, first + 0.02};  // The second shows which way the loss slopes.
      for (double u = first + step; at_.back() < widest + 2; u += step) at_.push_back(u);
      // The loss nears its limit geometrically, so the tail needs few points.
      for (double octaves : {2, 4, 8, 26}) at_.push_back(at_.back() + octaves);
    }
    losses_.assign(at_.size(), kInfinity);
  }

  std::vector<std::vector<double>> measure(const std::vector<double>& us,
                                           std::span<const Index> blocks) const {
    std::vector<double> steepnesses;
    for (double u : us) steepnesses.push_back(steepness_of(std::exp2(u)));
    return leave_one_out_.block_losses(model_, steepnesses, blocks,
                                       search_precision(model_.samples()), execution_);
  }

  double loss_at(double u) const {
    const ProgressRange unknown(execution_, 0.0, 0.0);
    return sum(measure({u}, {})[0]);
  }

  const Model& model_;
  const LeaveOneOut& leave_one_out_;
  Execution& execution_;
  const bool is_large_;
  double total_weight_ = 0;
  std::vector<double> at_, losses_;  // Losses are infinite until measured on every sample.
};

Floors floors_of(const Kernel& kernel, Execution& execution) {
  const Samples& samples = kernel.samples;
  const Design& design = samples.design;
  const auto squares = [&](Index i, double* out) {
    for (Index place = 0; place < samples.n; ++place) {
      const Index j = samples.order[place];
      const bool coincide = design.sites && design.sites[i] == design.sites[j];
      out[j] = coincide ? 0 : kernel.squared_distance(samples.point(samples.rank[i]), place);
    }
  };
  return find_floors(design, samples.d, design.sites_are_levels, squares, execution);
}

}  // namespace

BestBandwidth search_bandwidth(std::span<const Model> models, const LeaveOneOut& leave_one_out,
                               double least, Execution& execution) {
  const Floors floors = floors_of(*models[0].kernel, execution);
  const Index count = std::ssize(models);
  std::vector<Curve> curves;
  std::vector<std::pair<Index, Index>> valleys;
  double lowest = kInfinity;
  for (Index i = 0; i < count; ++i) {
    const ProgressRange scanning(execution, 0.7 * i / count, 0.7 * (i + 1) / count);
    for (Index k : curves.emplace_back(models[i], leave_one_out, execution).scan(floors, least)) {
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
    if (winner < 0 || curves[i].is_lower(found.point.value, best.point.value)) {
      winner = i, best = found;
    }
  }
  return {winner, std::exp2(best.point.at), best.limit};
}

}  // namespace spd
