// Where blocks of queries come from: a caller's points, a grid, or the samples themselves.
#pragma once

#include "regression/neighbourhood.h"

namespace spd {

struct Queries {
  Index count;
  // Fills a probe with queries from `start` on. Lanes past the end repeat a query.
  std::function<void(Index start, Probe& probe)> load;
  // Query i is answered in this row of the output.
  Index row(Index i) const { return rows ? rows[i] : i; }
  const Index* rows = nullptr;
};

// Calls answer(queries) on parts that together cover `points`. Where skipping can help, near
// neighbours are put in the same block. Nothing is answered unless every point is finite.
void for_scattered(const Kernel& kernel, double steepness, double cutoff, const Array& points,
                   Execution& execution, const std::function<void(const Queries&)>& answer);

// Every combination of one value from each axis, in C order. Keep the axes alive.
Queries grid_queries(const Design& design, double steepness,
                     const std::vector<std::span<const double>>& axes);

// Puts samples from `start` on in a probe, each leaving out its own group.
void load_left_out(const Design& design, Index start, Probe& probe);

}  // namespace spd
