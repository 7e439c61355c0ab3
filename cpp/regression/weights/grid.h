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
class GridTables {
 public:
  // Null if the grid does not suit this strategy. Keep `axes` alive.
  static std::unique_ptr<GridTables> create(const Model& model, const Axes& axes, bool in_float32);

  // Where block b starts in its line. The last overlaps the one before, so that each is full.
  Index position(Index b) const { return std::min(b * kBlock, length - kBlock); }

  Index length, blocks;  // Of a line.
  bool is_sheared;
  Block offsets;                        // u, in the first block.
  std::vector<double> anchors;          // Relative to the axis's start; padded to whole registers.
  std::vector<double> along_bits;       // For each sample and block: a bound on |log₂ along|.
  std::vector<Block> along;             // For each block and sample.
  std::vector<FloatBlock> along_float;  // The same, and the model's table, for float32 results.
  std::vector<float> rows_float;
  std::vector<double> origin;  // The grid's first point, in the samples' coordinates.
};

class GridWeights final : public Weights {
 public:
  GridWeights(const Model& model, const GridTables& tables) : model_(model), tables_(tables) {}

  bool sum(QueryBlock& block, Block* sums, Block& total) override;
  bool sum(QueryBlock& block, FloatBlock* sums, FloatBlock& total) override;

 private:
  // One line's factors in one number type.
  template <class T>
  struct Line {
    Index index = -1;
    std::vector<T> anchored;  // For each sample and block.
    std::vector<Lanes<kBlock, T>> shear;
    std::vector<double> is_sound;  // For each block.
  };

  template <class T>
  void start_line(const QueryBlock& block, Index index, Line<T>& line);
  template <class T>
  bool sum_block(QueryBlock& block, Line<T>& line, const Lanes<kBlock, T>* along, const T* rows,
                 Lanes<kBlock, T>* sums, Lanes<kBlock, T>& total);

  const Model& model_;
  const GridTables& tables_;
  Line<double> line_;
  Line<float> float_line_;
  struct Parabola {
    double top, offset, rate, shear_bits;  // The log-weight is top - (offset + rate · t)².
  };
  std::vector<Parabola> parabolas_;
  std::vector<double> x_;
};

}  // namespace spd
