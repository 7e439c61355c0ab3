#include "embeddings/pairing.h"

#include <stdexcept>
#include <vector>

#include "simd/transpose.h"

namespace spd::embeddings {
namespace {

template <Term kTerm>
SPD_INLINE HalfBlock term(const HalfBlock& x, double y) {
  if constexpr (kTerm == Term::kSquaredDifference) return (x - y) * (x - y);
  if constexpr (kTerm == Term::kAbsoluteDifference) return abs(x - y);
  return x * y;
}

// The columns are read where they lie.
template <Term kTerm>
class PairingTile final : public Tile {
 public:
  explicit PairingTile(int exponent) : exponent_(exponent) {}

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

  void fill(Index row, Index begin, Index end, Block* values) override {
    const Points columns = columns_.slice(begin, end);
    for (int half = 0; half < 2; ++half) {
      const HalfBlock* x = &rows_[(row / kHalf + half) * columns.size];
      Index j = 0;
      for (; j + 4 <= columns.count; j += 4) pair<4>(x, columns[j], columns.size, half, values + j);
      for (; j < columns.count; ++j) pair<1>(x, columns[j], columns.size, half, values + j);
    }
  }

 private:
  template <int Columns>
  static SPD_INLINE void pair(const HalfBlock* x, const double* y, Index size, int half,
                              Block* values) {
    HalfBlock sums[Columns];
#pragma GCC unroll 4
    for (int c = 0; c < Columns; ++c) sums[c] = term<kTerm>(x[0], y[c * size]);
    for (Index k = 1; k < size; ++k) {
#pragma GCC unroll 4
      for (int c = 0; c < Columns; ++c) sums[c] += term<kTerm>(x[k], y[c * size + k]);
    }
#pragma GCC unroll 4
    for (int c = 0; c < Columns; ++c) set_half(values[c], half, sums[c]);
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

  int exponent_;
  std::unique_ptr<HalfBlock[]> rows_;
  Points columns_{};
  std::vector<double> scratch_;
};

}  // namespace

std::unique_ptr<Tile> pairing_tile(Term term, int exponent) {
  using enum Term;
  if (term == kProduct) return std::make_unique<PairingTile<kProduct>>(exponent);
  if (term == kAbsoluteDifference)
    return std::make_unique<PairingTile<kAbsoluteDifference>>(exponent);
  return std::make_unique<PairingTile<kSquaredDifference>>(exponent);
}

}  // namespace spd::embeddings
