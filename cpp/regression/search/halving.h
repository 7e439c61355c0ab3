// Finds the valleys of a loss that is a sum over blocks of samples, without summing all of it.
//
// Successive halving: every point of the scan is measured on a few blocks, the worst are dropped,
// and the rest are measured on more. Two bandwidths can differ much only where the loss is large.
// So blocks are drawn in proportion to their weight and to their loss at a pilot bandwidth, and a
// small region that holds much of the loss is not missed.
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

// The weight of each block of samples, and about `count` blocks drawn in proportion to such shares,
// each with the chance that it had.
std::vector<double> block_shares(std::span<const double> weights);
std::vector<std::pair<Index, double>> draw_blocks(const std::vector<double>& shares, Index count);

// The local minima of the whole loss.
std::vector<Index> every_valley(const Scan& scan);

// Points from which to go downhill, for samples with these weights.
std::vector<Index> successive_halving(const Scan& scan, std::span<const double> weights);

}  // namespace spd
