#include "regression/leave_one_out.h"

#include <numeric>

#include "core/progress.h"
#include "means/packed.h"
#include "spd/blocks.h"
#include "spd/reader.h"
#include "spd/relative_eigenvalues.h"

namespace spd {
namespace {

constexpr Index kLossesAtOnce = 1 << 22;  // Samples times bandwidths.

template <int W>
std::function<LeaveOneOut::Distances()> factor_targets(const Array& matrices,
                                                       Execution& execution) {
  struct Target {
    Matrices<W> matrix;
    Cholesky<W> cholesky;
  };
  const int p = matrices.columns();
  const Index n = matrices.count();
  const auto targets = std::make_shared<std::vector<std::optional<Target>>>(ceil_div(n, W));
  parallel_for(execution, n, grain_for(spectral_nanoseconds(p), W), [&](Index begin, Index end) {
    Reader<W> reader(matrices);
    Cholesky<W> cholesky(p);
    for (Index start = begin; start < end; start += W) {
      reader.definite(start, cholesky);
      (*targets)[start / W] = {reader.matrix, cholesky};
    }
  });
  return [=] {
    return [=, matrix = Matrices<W>(p), relative = RelativeEigenvalues<W>(p)](
               Index first, const Block* packed) mutable {
      Block distances = 0.0;
      read_packed(packed, filled(kBlock, first, n), matrix, [&](int lane) {
        const Target& target = *(*targets)[(first + lane) / W];
        relative.squared_distance(matrix, target.matrix, target.cholesky).store(&distances[lane]);
      });
      return distances;
    };
  };
}

class LossOutput final : public Output {
 public:
  explicit LossOutput(std::function<void(Index, const Block*)> take) : take_(std::move(take)) {}
  using Output::write;
  void write(QueryBlock& block, Block* matrices) override { take_(block.start / kBlock, matrices); }

 private:
  std::function<void(Index, const Block*)> take_;
};

}  // namespace

LeaveOneOut::LeaveOneOut(const Samples& samples, const Array& matrices, Execution& execution)
    : samples_(samples) {
  const ProgressRange instant(execution, 0.0, 0.0);
  with_width(matrices.columns(), samples.n, [&]<int W>() {
    make_distances_ = factor_targets<W>(matrices.select(samples.order), execution);
  });
}

void LeaveOneOut::measure(const Model& model, std::span<const double> steepnesses,
                          std::span<const Index> chosen, double precision, Execution& execution,
                          const std::function<void(Index, const Block&)>& take) const {
  // One item for each steepness and block, so that small problems fill the threads too.
  const Index n = samples_.n, blocks = chosen.empty() ? ceil_div(n, kBlock) : std::ssize(chosen);
  const auto first_sample = [&](Index item) {
    return (chosen.empty() ? item % blocks : chosen[item % blocks]) * kBlock;
  };
  const auto load = [&](QueryBlock& block) {
    const Index item = block.start / kBlock, first = first_sample(item);
    block.load_left_out([&](int lane) { return std::min(first + lane, n - 1); });
    block.steepness = steepnesses[item / blocks];
  };
  const auto make_output = [&] {
    return std::make_unique<LossOutput>(
        [&, distances = make_distances_()](Index item, const Block* matrices) {
          const Index first = first_sample(item);
          Block terms = distances(first, matrices);
          for (int lane = 0; lane < kBlock; ++lane) {
            terms[lane] = first + lane < n ? samples_.weights[first + lane] * terms[lane] : 0;
          }
          take(item, terms);
        });
  };
  Report report;
  run_pipeline(model, {std::ssize(steepnesses) * blocks * kBlock, load}, make_output, {precision},
               report, execution);
}

std::vector<std::vector<double>> LeaveOneOut::block_losses(const Model& model,
                                                           std::span<const double> steepnesses,
                                                           std::span<const Index> chosen,
                                                           double precision,
                                                           Execution& execution) const {
  const Index blocks = chosen.empty() ? ceil_div(samples_.n, kBlock) : std::ssize(chosen);
  std::vector<std::vector<double>> rows(steepnesses.size(), std::vector<double>(blocks));
  measure(model, steepnesses, chosen, precision, execution, [&](Index item, const Block& terms) {
    rows[item / blocks][item % blocks] = lane_sum(terms);
  });
  return rows;
}

std::vector<double> LeaveOneOut::sample_losses(const Model& model, double precision,
                                               Execution& execution) const {
  std::vector<double> losses(samples_.n);
  const double steepness = steepness_of(model.bandwidth);
  measure(model, {&steepness, 1}, {}, precision, execution, [&](Index item, const Block& terms) {
    for (int lane = 0; lane < filled(kBlock, item * kBlock, samples_.n); ++lane) {
      losses[samples_.order[item * kBlock + lane]] = terms[lane];
    }
  });
  return losses;
}

void LeaveOneOut::losses(const Model& model, std::span<const double> bandwidths, double* out,
                         Execution& execution) const {
  // A few rows at a time, so that memory does not grow with their number.
  const Index count = std::ssize(bandwidths), at_once = ceil_div(kLossesAtOnce, samples_.n + 128);
  for (Index first = 0; first < count; first += at_once) {
    std::vector<double> steepnesses;
    for (double h : bandwidths.subspan(first, std::min(at_once, count - first))) {
      steepnesses.push_back(steepness_of(h));
    }
    const ProgressRange part(execution, first, first + std::ssize(steepnesses), count);
    for (const auto& row : block_losses(model, steepnesses, {}, Model::kFullPrecision, execution)) {
      *out++ = std::accumulate(row.begin(), row.end(), 0.0);
    }
  }
}

}  // namespace spd
