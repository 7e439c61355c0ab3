#include "regression/design.h"

#include "spd/reader.h"

namespace spd {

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
  choose_coordinates(metric, execution);
  for_each_block([&](Index start, Block* x) { load(given, start, x); });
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

void Design::choose_coordinates(const Array* metric, Execution& execution) {
  std::vector<double> half_extent(d);
  centre_.resize(d);
  parallel_for(execution, d, grain_for(n), [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double low = kInfinity, high = -kInfinity;
      for (Index i = 0; i < n; ++i) {
        low = std::min(low, point(i)[k]), high = std::max(high, point(i)[k]);
      }
      centre_[k] = 0.5 * low + 0.5 * high;
      half_extent[k] = 0.5 * high - 0.5 * low;
    }
  });
  if (metric) {
    // Predictors in very different units make a badly conditioned S out of a harmless correlation.
    std::vector<double> correlation(Index{d} * d), deviation(d);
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
    const Array scaled(metric->name(), correlation.data(), false, {{d, 8 * d}, {d, 8}}, 2);
    Reader<1> reader(scaled);
    Cholesky<1> cholesky(d);
    reader.definite(0, cholesky);
    for (Index k = 0; k < Index{d} * d; ++k) {
      whitener_.push_back(cholesky.whitener.data()[k][0] / std::sqrt(cholesky.scale[0]) /
                          deviation[k % d]);
    }
    for (int k = 0; k < d; ++k) half_extent[k] /= deviation[k];
  }
  const double extent = std::ranges::max(half_extent);
  unit = extent > 0 ? binade(Lanes<1>(extent))[0] : 1;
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
                   "is over 1e308 times the samples' extent from the origin; rescale it");
  }
}

double Design::squared_diameter() const {
  double sum = 0;
  for (int k = 0; k < d; ++k) sum += (high(0)[k] - low(0)[k]) * (high(0)[k] - low(0)[k]);
  return sum;
}

}  // namespace spd
