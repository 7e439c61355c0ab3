// Σₖ term(xₖ, yₖ) for every pair in a tile: the inner loop of every built-in kernel.
//
// As in a matrix product, half a Block of rows meets four columns in eight registers. The rows are
// transposed into lanes once for a whole run of tiles; the columns are read where they lie.
#pragma once

#include <stdexcept>
#include <vector>

#include "embeddings/gram.h"
#include "simd/transpose.h"

namespace spd::embeddings {

using HalfBlock = Lanes<kBlock / 2>;

struct SquaredDifference {
  static SPD_INLINE HalfBlock term(const HalfBlock& x, double y) { return (x - y) * (x - y); }
};
struct AbsoluteDifference {
  static SPD_INLINE HalfBlock term(const HalfBlock& x, double y) { return abs(x - y); }
};
struct Product {
  static SPD_INLINE HalfBlock term(const HalfBlock& x, double y) { return x * y; }
};

// Gives profile(Σₖ term(xₖ, yₖ)), for the points times 2^exponent.
template <class Pairing, class Profile>
class PairingTile final : public Tile {
 public:
  PairingTile(const Profile& profile, int exponent) : profile_(profile), exponent_(exponent) {}

  void set_rows(Points rows) override {
    rows = rescaled(rows);
    const Index halves = 2 * ceil_div(rows.count, kBlock);
    // The first run of rows is the longest.
    if (!rows_) rows_ = std::make_unique_for_overwrite<HalfBlock[]>(halves * rows.size);
    for (Index half = 0; half < halves; ++half) {
      const Index start = std::min(half * kHalf, rows.count - 1);
      load_records(rows[start], rows.size, filled(kHalf, start, rows.count),
                   &rows_[half * rows.size]);
    }
  }

  void set_columns(Points columns) override { columns_ = rescaled(columns); }

  void fill(Index row, Index first, Block* values) override {
    const Points columns = columns_.slice(first, columns_.count);
    for (int half = 0; half < 2; ++half) {
      const HalfBlock* x = &rows_[(row / kHalf + half) * columns.size];
      Index j = 0;
      for (; j + 4 <= columns.count; j += 4) pair<4>(x, columns[j], columns.size, half, values + j);
      for (; j < columns.count; ++j) pair<1>(x, columns[j], columns.size, half, values + j);
    }
    const Profile profile = profile_;  // A copy, which the stores below cannot change.
    for (Index j = 0; j < columns.count; ++j) values[j] = profile(values[j]);
  }

 private:
  static constexpr int kHalf = kBlock / 2;

  template <int Columns>
  static SPD_INLINE void pair(const HalfBlock* x, const double* y, Index size, int half,
                              Block* values) {
    HalfBlock sums[Columns];
#pragma GCC unroll 4
    for (int c = 0; c < Columns; ++c) sums[c] = Pairing::term(x[0], y[c * size]);
    for (Index k = 1; k < size; ++k) {
#pragma GCC unroll 4
      for (int c = 0; c < Columns; ++c) sums[c] += Pairing::term(x[k], y[c * size + k]);
    }
#pragma GCC unroll 4
    for (int c = 0; c < Columns; ++c) {
      values[c].part[2 * half] = sums[c].part[0];
      values[c].part[2 * half + 1] = sums[c].part[1];
    }
  }

  Points rescaled(Points points) {
    if (exponent_ == 0) return points;
    scratch_.resize(points.count * points.size);
    for (Index i = 0; i < std::ssize(scratch_); ++i) {
      scratch_[i] = std::ldexp(points.data[i], exponent_);
      if (std::isinf(scratch_[i])) {
        throw std::invalid_argument("sigma is too small: a point divided by it overflows float64");
      }
    }
    return {scratch_.data(), points.count, points.size};
  }

  Profile profile_;
  int exponent_;
  std::unique_ptr<HalfBlock[]> rows_;
  Points columns_{};
  std::vector<double> scratch_;
};

}  // namespace spd::embeddings
