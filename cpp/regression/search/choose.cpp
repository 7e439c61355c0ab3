#include "regression/search/choose.h"

#include "core/progress.h"
#include "regression/search/halving.h"
#include "regression/search/scales.h"

namespace spd {
namespace {

// What the kernels of one metric share.
struct SharedParts {
  std::shared_ptr<const Samples> samples;
  std::vector<std::shared_ptr<const PhiTable>> tables;
  std::optional<LeaveOneOut> leave_one_out;
};

// The bandwidth at which a typical sample's kernel is as wide along each axis as its floor.
double least_bandwidth(const Kernel& kernel, const std::vector<double>& scales,
                       const std::vector<double>& floors) {
  double least = 0;
  for (int k = 0; k < std::ssize(floors); ++k) {
    std::vector<double> precisions(kernel.samples.n, scales.empty() ? 0 : std::pow(scales[k], -2));
    for (Index i = 0; kernel.is_shaped() && i < kernel.samples.n; ++i) {
      for (int r = k; r < kernel.samples.d; ++r)
        precisions[i] += std::pow(kernel.whitener(i, r, k), 2);
    }
    std::ranges::nth_element(precisions, precisions.begin() + precisions.size() / 2);
    least = std::max(least, floors[k] * precisions[precisions.size() / 2]);
  }
  return least;
}

// Whether `losses` are below `others` by three standard errors, and by enough to matter.
bool is_clearly_lower(const std::vector<double>& losses, const std::vector<double>& others,
                      const Design& design) {
  std::vector<double> gains(losses.size());
  for (std::size_t i = 0; i < gains.size(); ++i) {
    gains[design.groups ? static_cast<std::size_t>(design.groups[i]) : i] += others[i] - losses[i];
  }
  const double gain = sum(gains),
               squares = std::inner_product(gains.begin(), gains.end(), gains.begin(), 0.0);
  return gain > 3 * std::sqrt(squares) && gain > 0.03 * sum(others) + 1e-24;
}

Choice best_candidate(const Design& design, const Array& matrices, const Array& residuals,
                      const Candidates& candidates, Execution& execution) {
  Scales learned{candidates.scales};
  const bool is_diagonal = candidates.kernels[0] == "diagonal";
  if (is_diagonal && learned.relative.empty())
    learned = search_scales(design, residuals, execution);
  std::vector<std::pair<std::string, std::vector<double>>> kernels;
  for (const std::string& name : candidates.kernels) kernels.emplace_back().first = name;
  kernels[0].second = learned.relative;
  // A slope along a predictor that does not matter is only noise.
  if (candidates.degree == 1 && !learned.sparse.empty()) {
    kernels.insert(kernels.begin() + 1, {"diagonal", learned.sparse});
  }

  const Index count = std::ssize(kernels);
  const bool compares = count > 1 || candidates.generators.size() > 1;
  SharedParts shared;
  std::optional<Choice> best;
  std::vector<double> best_losses;
  for (Index k = 0; k < count; ++k) {
    const auto& [name, scales] = kernels[k];
    const ProgressRange part(execution, k, k + 1, count);
    std::vector<Model> models;
    {
      const ProgressRange instant(execution, 0.0, 0.0);
      if (k == 0 || !kernels[k - 1].second.empty()) {
        shared.tables.clear();
        shared.samples = std::make_shared<Samples>(
            design,
            candidates.covariance ? Metric::of_covariance(*candidates.covariance)
                                  : Metric::of_scales(scales),
            execution);
        for (const Generator& generator : candidates.generators) {
          shared.tables.push_back(std::make_shared<PhiTable>(
              residuals, generator, Layout{shared.samples->rank, shared.samples->n}, execution));
        }
        if (compares || !candidates.bandwidth)
          shared.leave_one_out.emplace(*shared.samples, residuals, execution);
      }
      const Shape shape = name == "matrix"    ? Shape::kMatrix
                          : name == "inverse" ? Shape::kInverse
                                              : Shape::kIsotropic;
      const auto kernel = std::make_shared<Kernel>(shared.samples, shape, &matrices, execution);
      for (const auto& table : shared.tables) models.emplace_back(kernel, table, candidates.degree);
    }

    BestBandwidth found{0, candidates.bandwidth.value_or(1), RangeEnd::kNone};
    if (!candidates.bandwidth) {
      const double least = least_bandwidth(*models[0].kernel, scales, learned.floors);
      found = search_bandwidth(models, *shared.leave_one_out, least, execution);
    }
    const ProgressRange rest(execution, 1.0, 1.0);
    std::vector<double> losses;
    for (Index i = 0; i < std::ssize(models); ++i) {
      models[i].bandwidth = found.bandwidth;
      if (candidates.bandwidth ? !compares : count == 1 || i != found.model) continue;
      auto own = shared.leave_one_out->sample_losses(models[i], search_precision(*shared.samples),
                                                     execution);
      if (losses.empty() || sum(own) < sum(losses)) found.model = i, losses = std::move(own);
    }
    const bool is_first_shaped =
        best && models[0].kernel->is_shaped() && !best->model.kernel->is_shaped();
    const bool wins = !best || (is_first_shaped ? is_clearly_lower(losses, best_losses, design)
                                                : sum(losses) < sum(best_losses));
    if (!wins) continue;
    best = Choice{models[found.model], found.model, name, scales, found.limit};
    best_losses = std::move(losses);
  }
  return *best;
}

}  // namespace

Choice choose_model(const Design& design, const Array& matrices, const Array& residuals,
                    const Candidates& candidates, Execution& execution) {
  Design for_search = design;
  const bool searches =
      !candidates.bandwidth || (candidates.kernels[0] == "diagonal" && candidates.scales.empty());
  if (searches && design.leave_out_radii.empty()) {
    for_search.leave_out_radii = replicate_radii(design, residuals, execution);
  }
  Choice choice = best_candidate(for_search, matrices, residuals, candidates, execution);
  if (for_search.leave_out_radii == design.leave_out_radii) return choice;
  const Candidates chosen{{candidates.generators[choice.generator]},
                          {choice.kernel},
                          candidates.covariance,
                          choice.scales,
                          choice.model.bandwidth,
                          candidates.degree};
  choice.model = best_candidate(design, matrices, residuals, chosen, execution).model;
  return choice;
}

}  // namespace spd
