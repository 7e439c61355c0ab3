// The samples' positions, weights and groups, in the order of a k-d tree.
//
// Coordinates are only ever subtracted from one another, or from their median before a metric
// scales them, so an offset costs no digits.
#pragma once

#include "core/array.h"
#include "core/buffer.h"
#include "linalg/matrices.h"
#include "regression/tree.h"

namespace spd {

// Calls work(d), where d is a compile-time constant if it is small.
template <class Work>
SPD_INLINE void with_dimension(int d, Work&& work) {
  d <= kLargestUnrolled ? with_size<kBlock>(d, work) : work(d);
}

// A caller's arrays, in the caller's order. Each pointer may be null.
struct Design {
  Array points;
  const double *weights = nullptr, *groups = nullptr;
  const double* sites = nullptr;  // Equal for points that are equal up to rounding.
  bool sites_are_levels = false;  // Whether they are the few levels of a factor.
  // If given, a sample is left out with those in the ellipsoid of these semi-axes around it.
  std::vector<double> leave_out_radii = {};
};

// Where a predictor's values lie. The spread is a standard deviation that ignores outliers, or zero
// if the values differ only by rounding.
struct Column {
  double median, spread;
};
std::vector<Column> summarise(const Design& design, Execution& execution);

// Distances are ‖W (x - y)‖. W is the identity, or d diagonal entries, or a lower triangular
// matrix.
struct Metric {
  static Metric of_scales(std::span<const double> scales);
  static Metric of_covariance(const Array& covariance);

  std::vector<double> diagonal, triangle;
};

class Samples {
 public:
  Samples(const Design& design, Metric metric, Execution& execution);

  // Takes a caller's coordinates to those in which the metric is Euclidean, in place.
  void whiten(Block* x) const;
  // A move along the caller's last axis is one along ours, this many times as long.
  double last_axis_factor() const;
  bool mixes_axes() const { return !metric_.triangle.empty(); }

  const double* point(Index i) const { return &points[i * d]; }
  const double* low(Index node) const { return &boxes_[2 * node * d]; }
  const double* high(Index node) const { return low(node) + d; }
  double squared_diameter() const;

  const Design design;
  const Index n;
  const int d;
  std::vector<Node> nodes;
  std::vector<Index> order, rank;  // The caller's index of each sample, and the reverse.
  Buffer points;
  Buffer given_points;  // Before whitening; kept only for leave-out radii.
  std::vector<double> weights, groups;
  std::vector<std::ranges::minmax_result<double>> group_ranges;  // Of each leaf.

 private:
  void bound_nodes();

  Metric metric_;
  std::vector<double> centre_, boxes_;
};

}  // namespace spd
