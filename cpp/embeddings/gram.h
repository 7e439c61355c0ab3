// The Gram matrix K[i][j] = k(xᵢ, yⱼ), handed out in strips and never held.
//
// A strip is one Block of rows by a run of columns, small enough to stay in the first cache while
// it is made and used. Every sum, test and search is written once over strips, for every kernel.
// Preconditions: k is symmetric, and the points are finite.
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

// One thread's means of computing a tile: some rows against some columns.
class Tile {
 public:
  virtual ~Tile() = default;
  virtual void set_rows(Points rows) = 0;
  virtual void set_columns(Points columns) = 0;
  // values[j - begin][lane] = k(rows[row + lane], columns[j]) for j in [begin, end). Lanes past the
  // last row repeat it. Four divides `begin`, and `values` has room up to the next multiple.
  virtual void fill(Index row, Index begin, Index end, Block* values) = 0;
};

// Strips start at multiples of this many columns, so that a word holds a bit for each column.
inline constexpr Index kWord = 32;

class Kernel {
 public:
  struct Plan {
    Index rows, columns;  // Of a tile; multiples of kWord.
    double nanoseconds;   // For one value.
  };

  virtual ~Kernel() = default;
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

  // Rows in one task, when using a value takes this long. There are at most a few hundred tasks, so
  // each can keep a partial result.
  Index grain(double nanoseconds = 0) const;

  // Calls use(strip) on every strip of rows [begin, end). Precondition: kWord divides `begin`.
  void visit(Index begin, Index end, const std::function<void(const Strip&)>& use) const;

 private:
  const Kernel& kernel_;
  Points rows_, columns_;
  Kernel::Plan plan_;
  bool is_triangle_ = false;
};

// Returns `value`, or throws if it shows that a kernel's values overflowed.
double held(double value);

}  // namespace spd::embeddings
