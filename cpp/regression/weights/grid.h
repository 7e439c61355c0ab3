// Gaussian weights on a grid, for a product or two each and not an exp.
//
// A line of the grid along its last axis is cut into blocks, each with an anchor at its middle. At
// a distance u from the anchor, a sample's weight is
//
//     (its weight at the anchor) · along[u] · shear[u].
//
// `along` depends only on the block's place in its line, so one table serves the whole grid, even
// or not. `shear` is 1 unless the kernel's axes are tilted to the grid's; it is then the same for
// every block of an evenly spaced line. A block in which some factor could leave the range of the
// number type is declined.
#pragma once

#include "regression/weights/weights.h"

namespace spd {

// What the threads share.
struct GridTables {
  // Null if the grid does not suit this strategy.
  static std::unique_ptr<GridTables> create(const Model& model, const Axes& axes, bool in_float32);

  // Where block b starts in its line. The last overlaps the one before, so that each is full.
  Index position(Index b) const { return std::min(b * kBlock, length - kBlock); }

  Index length, blocks;  // Of a line.
  bool is_sheared;
  Block offsets;                // u, in the first block.
  std::vector<double> anchors;  // Their distances t from the line's start, in whole registers.
  // A sample's log-weight is top - (offset + rate · t)², where only a shear moves the offset.
  std::vector<double> plain_offsets, rates;
  std::vector<double> along_bits;       // For each sample and block: a bound on |log₂ along|.
  std::vector<Block> along;             // For each block and sample.
  std::vector<FloatBlock> along_float;  // The same, and the model's table, for float32 results.
  std::vector<float> rows_float;
  double cutoff;  // That of the model, at a precision of zero.
};

template <class T>
class GridWeights final : public Weights<T> {
 public:
  using Numbers = Lanes<kBlock, T>;

  GridWeights(const Model& model, const GridTables& tables);

  bool sum(QueryBlock& block, Numbers* sums, Numbers& total) override;

 private:
  void start_line(QueryBlock& block);

  const Model& model_;
  const GridTables& tables_;
  Index line_ = -1;  // The query at which the present line starts.
  struct Parabola {
    double top, offset, shear_bits;
  };
  std::vector<Parabola> parabolas_;
  std::vector<T> anchored_;  // For each sample and block.
  std::vector<Numbers> shear_;
  std::vector<double> is_sound_, x_;
};

}  // namespace spd
