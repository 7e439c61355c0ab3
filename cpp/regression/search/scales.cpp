#include "regression/search/scales.h"

#include "core/progress.h"
#include "regression/search/log_loss.h"
#include "regression/search/spacing.h"

namespace spd {
namespace {

constexpr double kPenalty = 2;       // c
constexpr double kWidest = 7;        // θ
constexpr int kMostLoneStarts = 24;  // Predictors that are each tried as the only one that matters.

// The floors of one predictor alone, in units of its spread.
Floors floors_along(const Design& design, const double* values, Index stride, double spread,
                    Execution& execution) {
  const Index n = design.points.count();
  const auto square = [&](Index i, Index j) {
    const double offset = (values[i * stride] - values[j * stride]) / spread;
    return std::abs(offset) < 1e-9 ? 0 : offset * offset;
  };
  // Nothing lies between the two values of an indicator.
  Index other = 0;
  bool is_indicator = true;
  for (Index j = 0; j < n; ++j) {
    if (other == 0 && square(0, j) > 0) other = j;
    is_indicator &= square(0, j) == 0 || square(other, j) == 0;
  }
  const auto squares = [&](Index i, double* out) {
    for (Index j = 0; j < n; ++j) out[j] = square(i, j);
  };
  return find_floors(design, 1, is_indicator || design.sites_are_levels, squares, execution);
}

}  // namespace

std::vector<double> replicate_radii(const Design& design, const Array& matrices,
                                    Execution& execution) {
  const ProgressRange instant(execution, 0.0, 0.0);
  const Index n = design.points.count(), d = design.points.columns();
  std::vector<double> radii;
  for (const Column& column : summarise(design, execution)) {
    radii.push_back(column.spread > 0 ? column.spread : kInfinity);
  }
  Buffer points(n * d);
  for (Index i = 0; i < n; ++i) {
    design.points.copy(i, &points[i * d]);
    for (Index k = 0; k < d; ++k) points[i * d + k] /= radii[k];
  }
  const auto squares = [&](Index i, double* out) {
    for (Index j = 0; j < n; ++j) {
      out[j] = 0;
      if (design.sites && design.sites[i] == design.sites[j]) continue;
      for (Index k = 0; k < d; ++k) out[j] += std::pow(points[i * d + k] - points[j * d + k], 2);
    }
  };
  const Floors floors = find_floors(design, d, design.sites_are_levels, squares, execution);
  if (!(floors.clusters > 100 * floors.usual) || n < 12) return {};
  const LogLoss loss(design, matrices, execution);
  const double floor = floors.choose([&](const std::vector<double>& variances) {
    std::vector<double> losses;
    for (double variance : variances) {
      const Vector theta = Vector::Constant(loss.varying.size(), 0.5 * std::log(variance));
      losses.push_back(loss(theta, false).value);
    }
    return losses;
  });
  if (floor < floors.clusters) return {};
  for (double& radius : radii) radius *= 2 * std::sqrt(floors.plateau);
  return radii;
}

Scales search_scales(const Design& design, const Array& matrices, Execution& execution) {
  const ProgressRange unknown(execution, 0.0, 0.0);
  const LogLoss loss(design, matrices, execution);
  const Index count = std::ssize(loss.varying), n = design.points.count(),
              d = design.points.columns();
  if (count == 0) return {std::vector<double>(d, 1.0)};
  const auto objective = [&](const Vector& theta, bool with_gradient = true) {
    Trial trial = loss(theta, with_gradient);
    const Eigen::ArrayXd z = (theta.array() - theta.mean());
    const Eigen::ArrayXd pull = 2 * kPenalty * z / (1 + z.square());
    trial.gradient =
        loss.effective_size / trial.value * trial.gradient + (pull - pull.mean()).matrix();
    trial.value = loss.effective_size * std::log(trial.value) + kPenalty * z.square().log1p().sum();
    return trial;
  };

  Buffer points(n * d);
  for (Index i = 0; i < n; ++i) design.points.copy(i, &points[i * d]);
  std::vector<Floors> floors;
  Vector low(count), high = Vector::Constant(count, kWidest);
  for (Index k = 0; k < count; ++k) {
    floors.push_back(floors_along(design, &points[loss.varying[k]], d, loss.spreads[k], execution));
    low[k] = std::clamp(0.5 * std::log(floors[k].usual), -25.0, kWidest);
  }

  // The loss is flat where the scales are too wide, so the descent starts from the best of a scan:
  // of one scale for all, and of a narrow one for each predictor alone.
  const auto best_of = [&](const std::vector<Vector>& starts) {
    Trial best{{}, {}, kInfinity};
    for (const Vector& start : starts) {
      if (const Trial trial = objective(start.cwiseMax(low), false); trial.value < best.value)
        best = trial;
    }
    return best;
  };
  std::vector<Vector> common, lone;
  const double even = -std::log(static_cast<double>(n)) / count;  // The spacing of an even design.
  for (double theta = 0.5 * std::log(count); common.empty() || theta > low.mean();
       theta -= theta > even ? 0.7 : 1.5) {
    common.push_back(Vector::Constant(count, theta));
  }
  for (Index k = 0; k < count && count <= kMostLoneStarts; ++k) {
    for (double theta = -1.5; theta == -1.5 || theta > low[k] + 1; theta -= 1.5) {
      lone.emplace_back(Vector::Constant(count, 1.5))[k] = theta;
    }
  }
  const auto descend = [&](const Vector& start) {
    return minimise_in_box(objective, start, low, high, n > LogLoss::kMostTargets ? 0.05 : 1e-5,
                           100);
  };
  const Trial from_common = best_of(common), from_lone = best_of(lone);
  Trial best = descend(from_common.at);
  if (from_lone.value < from_common.value) {
    if (const Trial other = descend(from_lone.at); other.value < best.value) best = other;
  }

  // A predictor whose values lie in tight clusters may need the clusters' floor.
  bool is_raised = false;
  for (Index k = 0; k < count; ++k) {
    if (std::exp(2 * best.at[k]) >= floors[k].clusters) continue;
    low[k] = 0.5 * std::log(floors[k].choose([&](const std::vector<double>& variances) {
               std::vector<double> losses;
               for (Vector theta = best.at; double variance : variances) {
                 theta[k] = 0.5 * std::log(variance);
                 losses.push_back(loss(theta, false).value);
               }
               return losses;
             }));
    is_raised |= low[k] > best.at[k];
  }
  if (is_raised) best = descend(best.at);

  Scales found{loss.scales(best.at)};
  double log_unit = 0;
  for (int k : loss.varying) log_unit += std::log(found.relative[k]) / count;
  for (double& scale : found.relative) scale /= std::exp(log_unit);
  found.floors.resize(d);
  for (Index k = 0; k < count; ++k) {
    found.floors[loss.varying[k]] = std::pow(loss.spreads[k] * std::exp(low[k]), 2);
    if (best.at[k] < std::max(0.5, best.at.minCoeff() + 1)) continue;
    if (found.sparse.empty()) found.sparse = found.relative;
    found.sparse[loss.varying[k]] = kInfinity;
  }
  return found;
}

}  // namespace spd
