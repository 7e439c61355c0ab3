#include "regression/search/choose.h"

#include "core/progress.h"
#include "regression/search/halving.h"
#include "regression/search/scales.h"

namespace spd {
namespace {

// What the kernels of one metric share.
struct Shared {
  std::shared_ptr<const Samples> samples;
  std::vector<std::shared_ptr<const PhiTable>> tables;
  std::optional<LeaveOneOut> leave_one_out;
};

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
  const Index count = std::ssize(candidates.kernels);
  const bool compares = count > 1 || candidates.generators.size() > 1;
  Shared plain, scaled;
  std::optional<Choice> best;
  std::vector<double> best_losses;
  for (Index k = 0; k < count; ++k) {
    const std::string& name = candidates.kernels[k];
    const ProgressRange part(execution, k, k + 1, count);
    Scales scales;
    if (name == "diagonal") {
      scales = candidates.scales.empty() ? search_scales(design, residuals, execution)
                                         : Scales{candidates.scales};
    }
    Shared& shared = name == "diagonal" ? scaled : plain;
    std::vector<Model> models;
    {
      const ProgressRange instant(execution, 0.0, 0.0);
      if (!shared.samples) {
        shared.samples = std::make_shared<Samples>(
            design,
            candidates.covariance ? Metric::of_covariance(*candidates.covariance)
                                  : Metric::of_scales(scales.relative),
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
      found = search_bandwidth(models, *shared.leave_one_out, scales.least_bandwidth, execution);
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
    // A rival has to be clearly better than the first kernel, and only better than another rival.
    const bool wins = !best || (best->kernel == candidates.kernels[0]
                                    ? is_clearly_lower(losses, best_losses, design)
                                    : sum(losses) < sum(best_losses));
    if (!wins) continue;
    best = Choice{models[found.model], found.model, name, scales.relative, found.limit};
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
