// The samples' positions, weights and groups, in the order of a k-d tree.
//
// Coordinates are divided by a power of two between their typical and their greatest distance from
// the median, so that neither square leaves the range of float64. They are only ever subtracted
// from one another, or from the median before a metric mixes them, so an offset costs no digits.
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

class Design {
 public:
  // With a `metric` S, distances are those of S⁻¹. `weights` and `groups` may be null.
  Design(const Array& points, const Array* metric, const double* weights, const double* groups,
         Execution& execution);

  // Loads queries from `start` on, and takes them to the design's coordinates.
  void load(const Array& queries, Index start, Block* x) const;
  // Takes a caller's coordinates to the design's. Returns the lanes that stay finite.
  Mask<kBlock> convert(Block* x) const;

  // A move along the caller's last axis is one along the design's, this many times as long.
  double last_axis_factor() const {
    return whitener_.empty() ? shrink_ : whitener_.back() * shrink_;
  }

  const double* point(Index i) const { return &points[i * d]; }
  const double* low(Index node) const { return &boxes_[2 * node * d]; }
  const double* high(Index node) const { return low(node) + d; }
  double squared_diameter() const;

  const Index n;
  const int d;
  double unit = 1;  // The length, in the caller's units or the metric's, of one of the design's.
  // A typical distance from the median along each axis; zero if it is only rounding.
  std::vector<double> spreads;
  std::vector<Node> nodes;
  std::vector<Index> order, rank;  // The caller's index of each sample, and the reverse.
  Buffer points;
  std::vector<double> weights, groups;
  std::vector<std::ranges::minmax_result<double>> group_ranges;  // Of each leaf.

 private:
  struct Summary;
  std::vector<Summary> summarise(std::span<const Index> probes, Execution& execution) const;
  void choose_coordinates(const Array& given, const Array* metric,
                          std::span<const Summary> summaries);

  std::vector<double> centre_, whitener_, boxes_;
  double shrink_ = 1;
};

}  // namespace spd
