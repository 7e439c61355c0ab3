#include "regression/design.h"

#include "spd/reader.h"

namespace spd {
namespace {

constexpr Index kProbes = 257;  // Samples that decide a median.
// The most that a sample may lie from the median, in spreads. Both squares must fit in float64.
constexpr double kWidestRange = 1e180;

// Evenly spaced samples of positive weight.
std::vector<Index> choose_probes(Index n, const double* weights) {
  const auto counts = [&](Index i) { return !weights || weights[i] > 0; };
  Index total = 0;
  for (Index i = 0; i < n; ++i) total += counts(i);
  std::vector<Index> probes;
  for (Index i = 0, seen = 0, next = 0; i < n; ++i) {
    if (!counts(i) || seen++ < next) continue;
    probes.push_back(i);
    next += ceil_div(total, kProbes);
  }
  return probes;
}

double median(std::vector<double>& values) {
  std::ranges::nth_element(values, values.begin() + (values.size() - 1) / 2);
  return values[(values.size() - 1) / 2];
}

}  // namespace

// Of one coordinate. Lengths are halved, so that they cannot overflow.
struct Design::Summary {
  double median, half_spread, half_reach;
  Index farthest;
};

Design::Design(const Array& given, const Array* metric, const double* given_weights,
               const double* given_groups, Execution& execution)
    : n(given.count()),
      d(given.columns()),
      order(n),
      rank(n),
      points(n * d),
      weights(n),
      groups(n) {
  given.require_finite(execution);
  const auto for_each_block = [&](auto step) {
    parallel_for(execution, n, grain_for(d, kBlock), [&](Index begin, Index end) {
      std::vector<Block> x(d);
      for (Index start = begin; start < end; start += kBlock) {
        step(start, x.data());
        store_records(x.data(), d, filled(kBlock, start, end), &points[start * d]);
      }
    });
  };
  for_each_block([&](Index start, Block* x) { given.load(start, x); });
  const std::vector<Index> probes = choose_probes(n, given_weights);
  const std::vector<Summary> summaries = summarise(probes, execution);
  choose_coordinates(given, metric, summaries);
  for_each_block([&](Index start, Block* x) { load(given, start, x); });
  for (const Summary& converted : metric ? summarise(probes, execution) : summaries) {
    const int i = std::ssize(spreads);
    double size = 0;  // Of the terms that make this coordinate.
    for (int k = metric ? 0 : i; k <= i; ++k) {
      size += (metric ? std::abs(whitener_[i * d + k]) : 1) * shrink_ *
              (std::abs(summaries[k].median) + summaries[k].half_spread);
    }
    const double spread = converted.half_spread * (metric ? 1 : shrink_);
    spreads.push_back(spread > 1e-15 * size ? 2 * spread : 0);
  }
  nodes = grow_tree(points.data(), d, order, execution);

  Buffer arranged(n * d);
  parallel_for(execution, n, grain_for(10 + d), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      rank[order[i]] = i;
      std::copy_n(point(order[i]), d, &arranged[i * d]);
      weights[i] = given_weights ? given_weights[order[i]] : 1;
      groups[i] = given_groups ? given_groups[order[i]] : i;
    }
  });
  points = std::move(arranged);
  for (Index begin = 0; begin < n; begin += kLeaf) {
    group_ranges.push_back(std::ranges::minmax(std::span(&groups[begin], filled(kLeaf, begin, n))));
  }

  boxes_.resize(2 * nodes.size() * d);
  for (Index index = std::ssize(nodes) - 1; index >= 0; --index) {
    const Node& node = nodes[index];
    double *lows = &boxes_[2 * index * d], *highs = lows + d;
    std::fill_n(lows, d, kInfinity);
    std::fill_n(highs, d, -kInfinity);
    const auto include = [&](const double* x) {
      for (int k = 0; k < d; ++k) {
        lows[k] = std::min(lows[k], x[k]), highs[k] = std::max(highs[k], x[k]);
      }
    };
    if (node.is_leaf()) {
      for (Index i = node.begin; i < node.end; ++i) include(point(i));
    } else {
      for (Index child : {index + 1, node.right}) include(low(child)), include(high(child));
    }
  }
}

std::vector<Design::Summary> Design::summarise(std::span<const Index> probes,
                                               Execution& execution) const {
  std::vector<Summary> summaries(d);
  parallel_for(execution, d, grain_for(n + 20.0 * probes.size()), [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      std::vector<double> values;
      for (Index i : probes) values.push_back(point(i)[k]);
      Summary& summary = summaries[k] = {median(values), 0, 0, 0};
      const auto half_distance = [&](double x) { return std::abs(0.5 * x - 0.5 * summary.median); };
      for (Index i = 0; i < n; ++i) {
        const double length = half_distance(point(i)[k]);
        if (length > summary.half_reach) summary.half_reach = length, summary.farthest = i;
      }
      for (double& value : values) value = half_distance(value);
      std::erase(values, 0.0);
      summary.half_spread = values.empty() ? summary.half_reach : median(values);
    }
  });
  return summaries;
}

void Design::choose_coordinates(const Array& given, const Array* metric,
                                std::span<const Summary> summaries) {
  std::vector<double> deviation(d, 1.0);
  if (metric) {
    // Predictors in very different units make a badly conditioned S out of a harmless correlation.
    std::vector<double> correlation(Index{d} * d);
    metric->require_finite(0);
    metric->copy(0, correlation.data());
    for (int k = 0; k < d; ++k) {
      const double variance = correlation[k * (d + 1)];
      if (variance <= 0)
        metric->refuse(0, "is not positive definite: its diagonal holds " + show(variance));
      deviation[k] = binade(Lanes<1>(std::sqrt(variance)))[0];
    }
    for (Index k = 0; k < Index{d} * d; ++k)
      correlation[k] = correlation[k] / deviation[k / d] / deviation[k % d];
    const Array scaled("the rescaled " + metric->name(), correlation.data(), false,
                       {{d, 8 * d}, {d, 8}}, 2);
    Reader<1> reader(scaled);
    Cholesky<1> cholesky(d);
    reader.definite(0, cholesky);
    for (Index k = 0; k < Index{d} * d; ++k) {
      whitener_.push_back(cholesky.whitener.data()[k][0] / std::sqrt(cholesky.scale[0]) /
                          deviation[k % d]);
    }
  }
  double spread = 0, reach = 0;
  Index farthest = 0;
  for (int k = 0; k < d; ++k) {
    centre_.push_back(summaries[k].median);
    spread = std::max(spread, summaries[k].half_spread / deviation[k]);
    const double length = summaries[k].half_reach / deviation[k];
    if (length > reach) reach = length, farthest = summaries[k].farthest;
  }
  if (reach > kWidestRange * spread) {
    given.refuse(farthest, "is over 1e180 times as far from the median as most samples are");
  }
  const double between = std::min(2 * std::sqrt(spread) * std::sqrt(reach), kLargest);
  unit = reach > 0 ? binade(Lanes<1>(between))[0] : 1;
  shrink_ = 1 / unit;
}

Mask<kBlock> Design::convert(Block* x) const {
  Mask<kBlock> finite = ~std::uint64_t{0};
  for (int i = d - 1; i >= 0; --i) {
    if (!whitener_.empty()) {
      Block sum = 0.0;
      for (int k = 0; k <= i; ++k) sum += whitener_[i * d + k] * (x[k] - centre_[k]);
      x[i] = sum;
    }
    x[i] *= shrink_;
    finite &= is_finite(x[i]);
  }
  return finite;
}

void Design::load(const Array& queries, Index start, Block* x) const {
  queries.load(start, x);
  const Mask<kBlock> finite = convert(x);
  if (!all(finite)) {
    queries.refuse(start + first_lane(~finite),
                   "is over 1e308 times the samples' spread from the origin; rescale it");
  }
}

double Design::squared_diameter() const {
  double sum = 0;
  for (int k = 0; k < d; ++k) sum += (high(0)[k] - low(0)[k]) * (high(0)[k] - low(0)[k]);
  return sum;
}

}  // namespace spd
