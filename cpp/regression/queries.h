// The first stage of the pipeline. Queries come from a caller's points, from a grid, or from the
// samples themselves, and go through the later stages a block at a time, one in each lane.
#pragma once

#include "regression/kernel.h"

namespace spd {

using Axes = std::vector<std::span<const double>>;

struct QueryBlock;

struct Queries {
  Index count;
  // Fills in the block's coordinates and steepness. Lanes past the end repeat a query.
  std::function<void(QueryBlock&)> load;
  const Index* rows = nullptr;  // Query i is answered in this row of the output, if not in row i.
  const Axes* axes = nullptr;   // Set if the queries are a grid.
};

struct QueryBlock {
  QueryBlock(const Samples& samples, const Queries& queries)
      : samples(samples), queries(queries), given(samples.d), x(samples.d) {}

  void move_to(Index first, int count) { start = first, lanes = count, is_loaded_ = false; }
  // Coordinates are loaded only for a stage that asks: on a grid, often none does.
  void load() {
    if (!is_loaded_) queries.load(*this);
    is_loaded_ = true;
  }
  // Sets x from `given`.
  void whiten() {
    std::ranges::copy(given, x.begin());
    samples.whiten(x.data());
  }

  // Puts sample place(lane) in each lane, which then leaves out that sample's group.
  void load_left_out(const std::function<Index(int)>& place);
  // Whether some lane may leave out a sample of the leaf that starts here.
  bool may_leave_out(Index begin) const {
    const auto [lowest, highest] = samples.group_ranges[begin / kLeaf];
    return leaves_out_ && ((lowest <= highest_group_ && highest >= lowest_group_) ||
                           !samples.design.leave_out_radii.empty());
  }
  // The lanes that leave out sample i.
  Mask<kBlock> leaves_out(Index i) const;

  const Samples& samples;
  const Queries& queries;
  Index start = 0;
  int lanes = 0;
  std::vector<Block> given, x;  // The caller's coordinates, and those of the samples' metric.
  double steepness = 0;

 private:
  bool is_loaded_ = false, leaves_out_ = false;
  Block group_;
  double lowest_group_ = 0, highest_group_ = 0;
};

// Calls answer(queries) on parts that together cover `points`. If `sorts`, near neighbours are put
// in the same block, which lets the tree skip more.
void for_scattered(const Samples& samples, const Array& points, double steepness, bool sorts,
                   Execution& execution, const std::function<void(const Queries&)>& answer);

// Every combination of one value from each axis, in C order. Keep the axes alive.
Queries grid_queries(const Axes& axes, double steepness);

}  // namespace spd
