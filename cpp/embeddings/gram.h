// The Gram matrix K[i][j] = k(xᵢ, yⱼ), handed out in strips and never held.
//
// A tile is a rectangle of K whose points stay in cache together. It is computed a strip at a time:
// one Block of rows, a row in each lane, by a run of columns. Every sum and test is written once
// over strips, for every kernel. Preconditions: k is symmetric, and the points are finite.
#pragma once

#include <memory>

#include "core/parallel.h"

namespace spd::embeddings {

// `count` records of `size` numbers each, in C order.
struct Points {
  const double* data;
  Index count, size;

  const double* operator[](Index i) const { return data + i * size; }
  Points slice(Index begin, Index end) const { return {(*this)[begin], end - begin, size}; }
};

// Computes tiles, for one thread. The rows are set once for a run of tiles with different columns.
class Tile {
 public:
  virtual ~Tile() = default;
  virtual void set_rows(Points rows) = 0;
  virtual void set_columns(Points columns) = 0;
  // values[j - begin][lane] = k(rows[row + lane], columns[j]) for j in [begin, end). Lanes past the
  // last row repeat it. `begin` is a multiple of 4, and `values` has room up to the next one.
  virtual void fill(Index row, Index begin, Index end, Block* values) = 0;
};

// Strips start at multiples of this many columns, so that the permutation test finds the labels
// of a run of columns in one 32-bit word.
inline constexpr Index kWord = 32;
static_assert(kWord % kBlock == 0);

class Kernel {
 public:
  struct Plan {
    Index rows, columns;  // Of a tile; multiples of kWord.
    double nanoseconds;   // For one value.
  };

  virtual ~Kernel() = default;
  // `size` is the number of coordinates of a point.
  virtual Plan plan(Index size) const = 0;
  virtual std::unique_ptr<Tile> tile(Index size) const = 0;
};

// values[j][lane] = K[row + lane][column + j] for j < width and lane < height.
struct Strip {
  Index row, column, width;
  int height;
  const Block* values;
  const Block* diagonal;  // K[i][i] of these rows, if they are in this strip of a triangle.
};

class Gram {
 public:
  Gram(const Kernel& kernel, Points rows, Points columns);
  // The triangle j > i of a sample against itself. Other values in its strips are zero.
  Gram(const Kernel& kernel, Points points);

  // The rows in one task of a parallel loop, if the caller spends this long on each value. There
  // are at most a few hundred tasks, so each can keep a partial result.
  Index grain(double nanoseconds = 0) const;

  // Calls use(strip) on every strip of rows [begin, end). Precondition: kWord divides `begin`.
  void visit(Index begin, Index end, const std::function<void(const Strip&)>& use) const;

 private:
  const Kernel& kernel_;
  Points rows_, columns_;
  Kernel::Plan plan_;
  bool is_triangle_ = false;
};

}  // namespace spd::embeddings
