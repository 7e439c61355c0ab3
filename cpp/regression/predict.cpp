#include "regression/predict.h"

#include "core/progress.h"
#include "regression/weights/pruned.h"

namespace spd {
namespace {

constexpr double kEveryWeight = 1000;  // The cutoff when the weights are the answer.

void check_queries(const Array& points, bool are_colors, Execution& execution) {
  const ProgressRange instant(execution, 0.0, 0.0);
  points.require_finite(execution, are_colors ? kLargestCoordinate : kInputRange);
}

// Calls visit(block, weights) for each block of `points`, with the weights located there.
template <class Visit>
void visit_weights(const Kernel& kernel, const Array& points, double steepness, int degree,
                   double cutoff, bool sorts, Index grain, Execution& execution, Visit visit) {
  for_scattered(kernel.samples, points, steepness, sorts, execution, [&](const Queries& queries) {
    parallel_for(execution, queries.count, grain, [&](Index begin, Index end) {
      PrunedWeights weights(kernel, nullptr, degree, cutoff);
      QueryBlock block(kernel.samples, queries);
      auto own = visit;  // Each task has its own copy of any workspace.
      for (Index start = begin; start < end; start += kBlock) {
        block.move_to(start, filled(kBlock, start, end));
        weights.locate(block);
        own(block, weights);
      }
    });
  });
}

void store_numbers(const QueryBlock& block, const Block& numbers, double* out) {
  for (Index lane = 0, i = block.start; lane < block.lanes; ++lane, ++i) {
    out[block.queries.rows ? block.queries.rows[i] : i] = numbers[lane];
  }
}

}  // namespace

Report predict(const Model& model, const Array& points, const Destination& destination,
               std::optional<Strategy> forced, Execution& execution) {
  check_queries(points, destination.ciede2000.has_value(), execution);
  const double steepness = steepness_of(model.bandwidth);
  const bool sorts =
      !model.process && model.kernel->is_local(steepness, model.cutoff(Model::kFullPrecision));
  Report report;
  for_scattered(model.samples(), points, steepness, sorts, execution, [&](const Queries& queries) {
    run_pipeline(model, queries, write_matrices(destination, queries, model.table->p),
                 {.forced = forced}, report, execution);
  });
  return report;
}

Report predict_grid(const Model& model, const Axes& axes, const Destination& destination,
                    std::optional<Strategy> forced, Execution& execution) {
  bool allows_float32 = destination.is_float32 && !destination.baselines;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const Array axis("axes[" + std::to_string(k) + "]", axes[k].data(), false,
                     {{std::ssize(axes[k]), sizeof(double)}}, 0);
    check_queries(axis, destination.ciede2000.has_value(), execution);
    // Past real colours and factors, CIEDE2000's metric is too ill-conditioned for float32.
    for (double value : axes[k]) allows_float32 &= !destination.ciede2000 || std::abs(value) < 300;
  }
  if (destination.ciede2000) {
    const auto [l, c, h] = *destination.ciede2000;
    allows_float32 &= std::max({l, c, h}) < 4 * std::min({l, c, h});
  }
  const Queries queries = grid_queries(axes, steepness_of(model.bandwidth));
  Report report;
  run_pipeline(model, queries, write_matrices(destination, queries, model.table->p),
               {.allows_float32 = allows_float32, .forced = forced}, report, execution);
  return report;
}

Report predict_left_out(const Model& model, double* out, std::optional<Strategy> forced,
                        Execution& execution) {
  const Samples& samples = model.samples();
  const auto load = [&](QueryBlock& block) {
    block.load_left_out([&](int lane) { return std::min(block.start + lane, samples.n - 1); });
    block.steepness = steepness_of(model.bandwidth);
  };
  const Queries queries{samples.n, load, samples.order.data()};
  Report report;
  run_pipeline(model, queries, write_matrices({out}, queries, model.table->p), {.forced = forced},
               report, execution);
  return report;
}

void sample_weights(const Model& model, const Array& points, double* out, Execution& execution) {
  check_queries(points, false, execution);
  const Samples& samples = model.samples();
  const Index n = samples.n;
  const auto visit = [&, columns = std::vector<Block>()](QueryBlock& block,
                                                         PrunedWeights& weights) mutable {
    columns.assign(n, 0.0);
    const Block norm = 1.0 / weights.for_each_leaf([&](Index first, int count, const Block* w) {
      for (int j = 0; j < count; ++j) columns[samples.order[first + j]] = w[j];
    });
    for (Block& column : columns) column *= norm;
    store_records(columns.data(), n, block.lanes, out + block.start * n);
  };
  visit_weights(*model.kernel, points, steepness_of(model.bandwidth), model.degree, kEveryWeight,
                false, query_grain(model, n), execution, visit);
}

void support(const Model& model, const Array& points, bool is_euclidean, double* sizes,
             double* distances, Execution& execution) {
  check_queries(points, false, execution);
  const double steepness = steepness_of(model.bandwidth);
  const double cutoff = Model::kFullPrecision + std::log2(model.samples().n);
  const Index grain = query_grain(model, 0);
  visit_weights(*model.kernel, points, steepness, 0, cutoff,
                model.kernel->is_local(steepness, cutoff), grain, execution,
                [&](QueryBlock& block, PrunedWeights& weights) {
                  Block squares = 0.0;
                  const Block total = weights.for_each_leaf([&](Index, int count, const Block* w) {
                    for (int j = 0; j < count; ++j) squares += w[j] * w[j];
                  });
                  store_numbers(block, total * total / squares, sizes);
                });

  const Kernel plain(is_euclidean
                         ? std::make_shared<Samples>(model.samples().design, Metric{}, execution)
                         : std::shared_ptr<const Samples>(model.kernel, &model.samples()),
                     Shape::kDistance, nullptr, execution);
  visit_weights(plain, points, 1, 0, 0, plain.samples.n >= 4 * kLeaf, grain, execution,
                [&](QueryBlock& block, PrunedWeights& weights) {
                  store_numbers(block, sqrt(abs(weights.level())), distances);
                });
}

}  // namespace spd
