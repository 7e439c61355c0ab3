// Finds the valleys of a loss that is a sum over blocks of samples, without summing all of it.
//
// Points of the scan race on growing subsets, so hopeless ones drop out while they are still cheap.
// A point can gain on another only where that one loses. So blocks are drawn in proportion to their
// weight and to their loss at a pilot's best point, and a small region that holds much of the loss
// is not missed.
#pragma once

#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "simd/lanes.h"

namespace spd {

inline double sum(const std::vector<double>& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

struct Scan {
  Index size;
  // A row for each of these points, with its loss on each of these blocks; on all, if none is
  // named.
  std::function<std::vector<std::vector<double>>(std::span<const Index> points,
                                                 std::span<const Index> blocks)>
      measure;
};

// The local minima of the whole loss.
std::vector<Index> every_valley(const Scan& scan);

// Points from which to go downhill, for samples with these weights.
std::vector<Index> race(const Scan& scan, std::span<const double> weights);

}  // namespace spd
