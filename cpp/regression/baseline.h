// Puts a baseline B back into a block of predictions: R becomes B^(1/2) R B^(1/2).
#pragma once

#include "color/ciede2000.h"
#include "regression/queries.h"

namespace spd {

// One thread's workspace for a change to a block's packed matrices.
using BlockStep = std::function<void(QueryBlock&, Block*)>;

// For any B, given at every query. Keep `baselines` alive.
BlockStep restore_baselines(const Array& baselines);

// A colour formula, whose root has one entry for L* and three for a* and b*. On a grid, each is
// computed once.
class SeparableBaseline {
 public:
  // CIEDE2000. `axes` is null unless the queries are a grid.
  SeparableBaseline(const ViewingFactors& factors, const Axes* axes);
  // Any formula on a grid: ll for each plane, and aa, ab and bb for each point of a plane.
  explicit SeparableBaseline(const Axes& roots) : roots_(roots), plane_(std::ssize(roots[1])) {}

  template <class T>
  void restore(QueryBlock& block, Lanes<kBlock, T>* packed) const;

 private:
  ViewingFactors factors_ = {};
  Axes roots_;
  Index plane_ = 0;                // The points in one a*b* plane, if there are roots.
  std::vector<double> lightness_;  // With the next, holds CIEDE2000's roots.
  Buffer aa_, ab_, bb_;
};

}  // namespace spd
