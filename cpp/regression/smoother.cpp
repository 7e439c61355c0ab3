#include "regression/smoother.h"

#include <numeric>

#include "core/progress.h"
#include "regression/sweep.h"
#include "spd/divergences.h"

namespace spd {
namespace {

constexpr Index kNumbersAtOnce = 1 << 19;  // Of left-out predictions, when bandwidths share a loop.
constexpr double kEveryWeight = 1000;      // The cutoff when the weights are the answer.

}  // namespace

double Smoother::cutoff(double precision) const {
  return precision + std::log2(design.n) + transform_.leverage_bits() +
         degree * LocalLinear::kLeverageBits;
}

Index Smoother::grain(double extra_nanoseconds) const {
  // Among many samples, most are likely to be skipped.
  const double per_sample = 0.4 + 0.05 * (design.d + transform_.stride);
  return grain_for(std::min<Index>(design.n, 2000) * per_sample + extra_nanoseconds, kBlock);
}

void Smoother::smooth(const Queries& queries, double cutoff, double* out,
                      Execution& execution) const {
  const double finishing = 0.2 * spectral_nanoseconds(transform_.p);
  parallel_for(execution, queries.count, grain(finishing), [&](Index begin, Index end) {
    Predictor(kernel, transform_, degree, cutoff, skips_, queries.count)
        .answer(queries, begin, end, out);
  });
}

void Smoother::predict(const Array& points, double bandwidth, double* out,
                       Execution& execution) const {
  const double bits = cutoff(kFullPrecision);
  for_scattered(kernel, kernel.steepness(bandwidth), skips_ ? bits : kInfinity, points, execution,
                [&](const Queries& queries) { smooth(queries, bits, out, execution); });
  transform_.finish_custom(out, points.count(), execution);
}

void Smoother::predict_grid(const std::vector<std::span<const double>>& axes, double bandwidth,
                            double* out, Execution& execution) const {
  const double steepness = kernel.steepness(bandwidth), bits = cutoff(kFullPrecision);
  const Queries queries = grid_queries(design, steepness, axes);
  const Sweep sweep(kernel, steepness, bits, axes);
  if (degree == 1 || transform_.values || !sweep.applies()) {
    smooth(queries, bits, out, execution);
  } else {
    const Index runs = ceil_div(4 * grain(0.2 * spectral_nanoseconds(transform_.p)), Sweep::kRun);
    parallel_for(execution, sweep.runs(), runs, [&](Index begin, Index end) {
      Predictor predictor(kernel, transform_, 0, bits, skips_, queries.count);
      sweep.answer(predictor, queries, begin, end, out);
    });
  }
  transform_.finish_custom(out, queries.count, execution);
}

void Smoother::predict_left_out(double bandwidth, double* out, Execution& execution) const {
  const double steepness = kernel.steepness(bandwidth);
  const auto load = [&](Index start, Probe& probe) {
    load_left_out(design, start, probe);
    probe.steepness = steepness;
  };
  smooth({design.n, load, design.order.data()}, cutoff(kFullPrecision), out, execution);
  transform_.finish_custom(out, design.n, execution);
}

void Smoother::weights(const Array& points, double bandwidth, double* out,
                       Execution& execution) const {
  const Index n = design.n;
  const auto answer = [&](const Queries& queries) {
    parallel_for(execution, queries.count, grain(n), [&](Index begin, Index end) {
      Weigher weigher(kernel, degree, kEveryWeight, skips_);
      Buffer held(n * kBlock);
      Block* columns = reinterpret_cast<Block*>(held.data());
      for (Index start = begin; start < end; start += kBlock) {
        weigher.locate(queries, start);
        std::fill_n(columns, n, 0.0);
        const Block norm = 1.0 / weigher.for_each_leaf([&](Index first, int count, const Block* w) {
          for (int j = 0; j < count; ++j) columns[design.order[first + j]] = w[j];
        });
        for (Index i = 0; i < n; ++i) columns[i] *= norm;
        store_records(columns, n, filled(kBlock, start, end), out + start * n);
      }
    });
  };
  for_scattered(kernel, kernel.steepness(bandwidth), kInfinity, points, execution, answer);
}

void Smoother::support(const Array& points, double bandwidth, double* sizes, double* distances,
                       Execution& execution) const {
  const Kernel plain(design, Shape::kDistance, nullptr, execution);
  const double bits = kFullPrecision + std::log2(design.n);
  const auto answer = [&](const Queries& queries) {
    parallel_for(execution, queries.count, grain(0), [&](Index begin, Index end) {
      Neighbourhood weighted(kernel, bits, skips_), nearest(plain, 0, skips_);
      for (Index start = begin; start < end; start += kBlock) {
        queries.load(start, weighted.probe);
        weighted.locate();
        Block squares = 0.0;
        const Block total = weighted.for_each_leaf([&](Index, int count, const Block* weights) {
          for (int j = 0; j < count; ++j) squares += weights[j] * weights[j];
        });
        nearest.probe.x = weighted.probe.x;
        nearest.probe.steepness = 1;
        nearest.locate();
        const Block size = total * total / squares;
        Block distance = sqrt(abs(nearest.level()));
        for (int lane = 0; lane < filled(kBlock, start, end); ++lane) {
          if (std::isinf(distance[lane])) {  // So far out that the samples are one point.
            distance[lane] = 0;
            for (const Block& x : nearest.probe.x)
              distance[lane] = std::hypot(distance[lane], x[lane]);
          }
          sizes[queries.row(start + lane)] = size[lane];
          distances[queries.row(start + lane)] = distance[lane] * design.unit;
        }
      }
    });
  };
  for_scattered(kernel, kernel.steepness(bandwidth), bits, points, execution, answer);
}

std::vector<std::vector<double>> Smoother::block_losses(std::span<const double> steepnesses,
                                                        std::span<const Index> chosen,
                                                        double precision, double heaviest,
                                                        Execution& execution) const {
  const Index blocks = chosen.empty() ? ceil_div(design.n, kBlock) : std::ssize(chosen);
  const auto first_sample = [&](Index k) { return (chosen.empty() ? k : chosen[k]) * kBlock; };
  std::vector<std::vector<double>> result(steepnesses.size(), std::vector<double>(blocks));

  // One item for each steepness and block, so that small problems fill the threads too.
  const Index items = std::ssize(steepnesses) * blocks;
  const Index at_once =
      std::min(items, std::max<Index>(64, kNumbersAtOnce / (kBlock * matrices_.size())));
  Buffer predictions(at_once * kBlock * matrices_.size()), distances(at_once * kBlock);
  std::vector<Index> targets(at_once * kBlock);
  for (Index first = 0; first < items; first += at_once) {
    const Index last = std::min(items, first + at_once), count = (last - first) * kBlock;
    const auto sample = [&](Index i) {
      return first_sample((first + i / kBlock) % blocks) + i % kBlock;
    };
    const auto load = [&](Index start, Probe& probe) {
      load_left_out(design, sample(start), probe);
      probe.steepness = steepnesses[(first + start / kBlock) / blocks];
    };
    const ProgressRange part(execution, first, last, items);
    smooth({count, load}, cutoff(precision), predictions.data(), execution);
    const ProgressRange rest(execution, 1.0, 1.0);
    transform_.finish_custom(predictions.data(), count, execution);
    for (Index start = 0; start < count; start += kBlock) {
      for (Index lane = 0, i = sample(start); lane < kBlock; ++lane, ++i) {
        targets[start + lane] = design.order[std::min(i, design.n - 1)];
      }
    }
    riemann_distances(Array::of_matrices("prediction", predictions.data(), count, transform_.p),
                      matrices_.select(std::span(targets).first(count)), true, distances.data(),
                      execution);
    for (Index item = first; item < last; ++item) {
      const Index start = (item - first) * kBlock, i = sample(start);
      for (int lane = 0; lane < filled(kBlock, i, design.n); ++lane) {
        result[item / blocks][item % blocks] +=
            design.weights[i + lane] / heaviest * distances[start + lane];
      }
    }
  }
  return result;
}

void Smoother::losses(std::span<const double> bandwidths, double* out, Execution& execution) const {
  // A few rows at a time, so that memory does not grow with their number.
  const Index count = std::ssize(bandwidths), at_once = ceil_div(kNumbersAtOnce, design.n);
  for (Index first = 0; first < count; first += at_once) {
    std::vector<double> steepnesses;
    for (double h : bandwidths.subspan(first, std::min(at_once, count - first))) {
      steepnesses.push_back(kernel.steepness(h));
    }
    const ProgressRange part(execution, first, first + std::ssize(steepnesses), count);
    for (const auto& row : block_losses(steepnesses, {}, kFullPrecision, 1, execution)) {
      *out++ = std::accumulate(row.begin(), row.end(), 0.0);
    }
  }
}

}  // namespace spd
