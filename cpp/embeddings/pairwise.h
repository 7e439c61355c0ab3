// profile(Σₖ term(xₖ, yₖ)) for every pair in a tile: the inner loop of every built-in kernel. A
// kernel's profile is the function that turns a distance, or a dot product, into its value.
//
// As in a matrix product, a Block of rows meets two columns, which keeps eight sums in
// registers. The rows are transposed into lanes once for a whole run of tiles.
#pragma once

#include <span>

#include "embeddings/gram.h"
#include "simd/transpose.h"

namespace spd::embeddings {

enum class Term { kSquaredDifference, kAbsoluteDifference, kProduct };

struct Identity {
  SPD_INLINE Block operator()(const Block& x) const { return x; }
};

template <Term kTerm>
SPD_INLINE Block term(const Block& x, double y) {
  if constexpr (kTerm == Term::kSquaredDifference) return (x - y) * (x - y);
  if constexpr (kTerm == Term::kAbsoluteDifference) return abs(x - y);
  return x * y;
}

// Term by term. Differences keep their digits far from the origin and between near neighbours.
template <Term kTerm, class Profile>
class PairwiseTile final : public Tile {
 public:
  explicit PairwiseTile(const Profile& profile) : profile_(profile) {}

  void set_rows(Points rows) override {
    // Allocated once: no later run of rows is longer than the first.
    if (!rows_)
      rows_ = std::make_unique_for_overwrite<Block[]>(ceil_div(rows.count, kBlock) * rows.size);
    for (Index i = 0; i < rows.count; i += kBlock) {
      load_records(rows[i], rows.size, filled(kBlock, i, rows.count),
                   &rows_[i / kBlock * rows.size]);
    }
  }

  void set_columns(Points columns) override { columns_ = columns; }

  void fill(Index row, Index begin, Index end, Block* values) override {
    const Profile profile = profile_;  // A local copy can stay in registers.
    const Index size = columns_.size;
    const Block* x = &rows_[row / kBlock * size];
    for (Index j = begin; j < end; j += 2) {
      const double *y = columns_[j], *z = columns_[std::min(j + 1, end - 1)];
      Block first = term<kTerm>(x[0], y[0]), second = term<kTerm>(x[0], z[0]);
      for (Index k = 1; k < size; ++k) {
        first += term<kTerm>(x[k], y[k]);
        second += term<kTerm>(x[k], z[k]);
      }
      *values++ = profile(first);
      *values++ = profile(second);
    }
  }

 private:
  const Profile profile_;
  std::unique_ptr<Block[]> rows_;
  Points columns_{};
};

// profile(‖x − y‖²) by a matrix product, which is faster for points with many coordinates. The
// error in ‖x − y‖² is a few tens of ε (‖x − y‖² + slack).
std::unique_ptr<Tile> matrix_product_tile(double slack,
                                          std::function<void(std::span<Block>)> profile);

}  // namespace spd::embeddings
