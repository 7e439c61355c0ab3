#include "regression/samples.h"

#include <numeric>

#include "spd/reader.h"

namespace spd {
namespace {

constexpr Index kSummarised = 1025;  // Samples that settle a median.

double median_of(std::vector<double> values) {
  std::ranges::nth_element(values, values.begin() + (values.size() - 1) / 2);
  return values[(values.size() - 1) / 2];
}

// Values beyond five typical distances from the median count as that far.
Column summarise_column(const std::vector<double>& values) {
  const double median = median_of(values);
  std::vector<double> distances;
  for (double value : values) {
    const double distance = std::abs(value - median);
    if (distance > 4 * kEpsilon * std::abs(median)) distances.push_back(distance);
  }
  if (distances.empty()) return {median, 0};
  // Where most values are tied, the typical distance is that of the others.
  const double far = std::ranges::max(distances);
  std::erase_if(distances, [&](double distance) { return distance < 1e-10 * far; });
  const double limit = 5 * (distances.size() > 1 ? median_of(distances) : far);
  double sum = 0, squares = 0;
  for (double value : values) {
    const double offset = std::clamp(value - median, -limit, limit);
    sum += offset, squares += offset * offset;
  }
  return {median, std::sqrt((squares - sum * sum / values.size()) / values.size())};
}

}  // namespace

std::vector<Column> summarise(const Design& design, Execution& execution) {
  const int d = design.points.columns();
  std::vector<Index> chosen;
  for (Index i = 0; i < design.points.count(); ++i) {
    if (!design.weights || design.weights[i] > 0) chosen.push_back(i);
  }
  const Index step = ceil_div(std::ssize(chosen), kSummarised) | 1;
  const Index count = ceil_div(std::ssize(chosen), step);
  Buffer rows(count * d);
  for (Index i = 0; i < count; ++i) design.points.copy(chosen[i * step], &rows[i * d]);
  std::vector<Column> columns(d);
  parallel_for(execution, d, grain_for(20.0 * count), [&](Index begin, Index end) {
    std::vector<double> values(count), row(d);
    for (Index k = begin; k < end; ++k) {
      for (Index i = 0; i < count; ++i) values[i] = rows[i * d + k];
      columns[k] = summarise_column(values);
      // A rare value may lie between those that were looked at.
      for (Index i = 0; step > 1 && columns[k].spread == 0 && i < std::ssize(chosen); ++i) {
        design.points.copy(chosen[i], row.data());
        if (row[k] == values[0]) continue;
        values[0] = row[k];
        columns[k] = summarise_column(values);
      }
    }
  });
  return columns;
}

Metric Metric::of_scales(std::span<const double> scales) {
  Metric metric;
  for (double scale : scales) metric.diagonal.push_back(1 / scale);
  return metric;
}

Metric Metric::of_covariance(const Array& covariance) {
  const int d = covariance.columns();
  Cholesky<1> cholesky(d);
  Reader<1>(covariance).definite(0, cholesky);
  Metric metric;
  bool is_diagonal = true;
  for (Index k = 0; k < Index{d} * d; ++k) {
    const double entry = k % d > k / d ? 0 : cholesky.whitener.data()[k][0];
    metric.triangle.push_back(entry / std::sqrt(cholesky.scale[0]));
    if (k % d == k / d) metric.diagonal.push_back(metric.triangle.back());
    is_diagonal &= k % d == k / d || entry == 0;
  }
  if (is_diagonal) metric.triangle.clear();
  return metric;
}

Samples::Samples(const Design& given, Metric metric, Execution& execution)
    : design(given),
      n(design.points.count()),
      d(design.points.columns()),
      order(n),
      rank(n),
      points(n * d),
      given_points(!design.leave_out_radii.empty() ? n * d : 0),
      weights(n),
      groups(n),
      metric_(std::move(metric)) {
  if (!metric_.diagonal.empty()) {
    for (const Column& column : summarise(design, execution)) centre_.push_back(column.median);
  }
  Buffer unordered(n * d);
  parallel_for(execution, n, grain_for(d, kBlock), [&](Index begin, Index end) {
    std::vector<Block> x(d);
    for (Index start = begin; start < end; start += kBlock) {
      design.points.load(start, x.data());
      whiten(x.data());
      store_records(x.data(), d, filled(kBlock, start, end), &unordered[start * d]);
    }
  });
  nodes = grow_tree(unordered.data(), d, order, execution);
  parallel_for(execution, n, grain_for(10 + d), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      rank[order[i]] = i;
      std::copy_n(&unordered[order[i] * d], d, &points[i * d]);
      if (!design.leave_out_radii.empty()) design.points.copy(order[i], &given_points[i * d]);
      weights[i] = design.weights ? design.weights[order[i]] : 1;
      groups[i] = design.groups ? design.groups[order[i]] : i;
    }
  });
  for (Index begin = 0; begin < n; begin += kLeaf) {
    group_ranges.push_back(std::ranges::minmax(std::span(&groups[begin], filled(kLeaf, begin, n))));
  }
  bound_nodes();
}

void Samples::bound_nodes() {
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

void Samples::whiten(Block* x) const {
  for (int i = std::ssize(centre_) - 1; i >= 0; --i) {
    Block sum = metric_.diagonal[i] * (x[i] - centre_[i]);
    for (int k = 0; mixes_axes() && k < i; ++k) {
      sum += metric_.triangle[i * d + k] * (x[k] - centre_[k]);
    }
    x[i] = sum;
  }
}

double Samples::last_axis_factor() const { return centre_.empty() ? 1 : metric_.diagonal.back(); }

double Samples::squared_diameter() const {
  double sum = 0;
  for (int k = 0; k < d; ++k) sum += (high(0)[k] - low(0)[k]) * (high(0)[k] - low(0)[k]);
  return sum;
}

}  // namespace spd
