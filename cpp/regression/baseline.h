// Puts a baseline B back into a block of predictions: R becomes B^(1/2) R B^(1/2).
#pragma once

#include "color/ciede2000.h"
#include "regression/queries.h"

namespace spd {

// One thread's workspace for a change to a block's packed matrices.
using BlockStep = std::function<void(QueryBlock&, Block*)>;

// For any B, given at every query. Keep `baselines` alive.
BlockStep restore_baselines(const Array& baselines);

// CIEDE2000's metric, whose root has a closed form. On a grid, the root's one entry for L* and its
// three for a* and b* are each computed once.
class Ciede2000Baseline {
 public:
  // `axes` is null unless the queries are a grid.
  Ciede2000Baseline(const ViewingFactors& factors, const Axes* axes);

  template <class T>
  void restore(QueryBlock& block, Lanes<kBlock, T>* packed) const;

 private:
  ViewingFactors factors_;
  Index plane_ = 0;                // The points in one a*b* plane, if there are tables.
  std::vector<double> lightness_;  // For each plane.
  Buffer aa_, ab_, bb_;            // For each point of a plane.
};

}  // namespace spd
