// Distances by matrix product: ‖x − y‖² = ‖x‖² − 2x·y + ‖y‖², about the mean of the tile's rows.
//
// Winograd's identity x₀y₀ + x₁y₁ = (x₀ + y₁)(x₁ + y₀) − x₀x₁ − y₀y₁ moves a third of the work from
// the multipliers to the adders; its last two terms go with the norms. The formula loses the digits
// of near neighbours, so such pairs are computed again from differences.
#include <utility>
#include <vector>

#include "embeddings/pairwise.h"

namespace spd::embeddings {
namespace {

constexpr int kHalf = kBlock / 2;
using HalfBlock = Lanes<kHalf>;

// Centred points, W to a group, with zeros to make the coordinates a multiple of three.
template <int W>
struct Groups {
  std::vector<Lanes<W>> coordinates, norms, offsets;  // An offset is ‖x‖² + 2 Σ x₀x₁.

  void pack(Points points, Index groups, const std::vector<double>& centre) {
    const Index size = std::ssize(centre);
    coordinates.resize(groups * size, 0.0);
    norms.resize(groups);
    offsets.resize(groups);
    for (Index group = 0; group < groups; ++group) {
      Lanes<W>* x = &coordinates[group * size];
      const Index start = std::min(group * W, points.count - 1);
      load_records(points[start], points.size, filled(W, start, points.count), x);
      Lanes<W> squares[3] = {0.0, 0.0, 0.0}, products = 0.0;
      for (Index k = 0; k < size; k += 3) {
        const Lanes<W> a = x[k] - centre[k], b = x[k + 1] - centre[k + 1],
                       c = x[k + 2] - centre[k + 2];
        x[k] = a, x[k + 1] = b, x[k + 2] = c;
        squares[0] += a * a, squares[1] += b * b, squares[2] += c * c;
        products += a * b;
      }
      norms[group] = squares[0] + squares[1] + squares[2];
      offsets[group] = norms[group] + 2.0 * products;
    }
  }
};

class MatrixProductTile final : public Tile {
 public:
  MatrixProductTile(double slack, std::function<void(std::span<Block>)> profile)
      : slack_(slack), profile_(profile) {}

  void set_rows(Points rows) override {
    direct_.set_rows(rows);
    all_rows_ = rows;
    is_packed_ = false;
  }

  void set_columns(Points columns) override {
    direct_.set_columns(columns);
    // The product pays only in a large tile, and only while under a fifth of it is computed again.
    is_direct_ = all_rows_.count < 48 || columns.count < 32 || 5 * repeated_ > groups_ + 256;
    if (is_direct_) return;
    if (!std::exchange(is_packed_, true)) pack_rows();
    columns_.pack(columns, ceil_div(columns.count, 4), centre_);
  }

  void fill(Index row, Index begin, Index end, Block* values) override {
    is_direct_ ? direct_.fill(row, begin, end, values) : fill_by_product(row, begin, end, values);
    profile_({values, values + (end - begin)});
  }

 private:
  void fill_by_product(Index row, Index begin, Index end, Block* values) {
    std::uint64_t inexact = 0;  // A bit for each group of columns.
    for (int half = 0; half < 2; ++half) {
      for (Index j = begin; j < end; j += 4) {
        const bool is_exact = multiply(row / kHalf + half, j / 4, half, values + (j - begin));
        inexact |= std::uint64_t{!is_exact} << j / 4;
      }
    }
    for (Index j = begin; j < end; j += 4, ++groups_) {
      if (!(inexact >> j / 4 & 1)) continue;
      direct_.fill(row, j, std::min(end, j + 4), values + (j - begin));
      ++repeated_;
    }
  }

  void pack_rows() {
    const Points rows = all_rows_;
    centre_.assign(ceil_div(rows.size, 3) * 3, 0.0);
    const double share = 1 / static_cast<double>(rows.count);
    for (Index i = 0; i < rows.count; ++i) {
      for (Index k = 0; k < rows.size; ++k) centre_[k] += share * rows[i][k];
    }
    rows_.pack(rows, 2 * ceil_div(rows.count, kBlock), centre_);
  }

  // Returns whether every distance kept its digits.
  bool multiply(Index row_group, Index column_group, int half, Block* values) const {
    const Index size = std::ssize(centre_);
    const HalfBlock* x = &rows_.coordinates[row_group * size];
    const Lanes<4>* y = &columns_.coordinates[column_group * size];
    HalfBlock sums[4] = {0.0, 0.0, 0.0, 0.0};
    for (const HalfBlock* end = x + size; x < end; x += 3, y += 3) {
#pragma GCC unroll 4
      for (int c = 0; c < 4; ++c) sums[c] += (x[0] + y[1][c]) * (x[1] + y[0][c]);
#pragma GCC unroll 4
      for (int c = 0; c < 4; ++c) sums[c] += x[2] * y[2][c];
    }
    Mask<kHalf> kept = ~std::uint64_t{0};
#pragma GCC unroll 4
    for (int c = 0; c < 4; ++c) {
      const HalfBlock norms = rows_.norms[row_group] + columns_.norms[column_group][c];
      const HalfBlock squared =
          (rows_.offsets[row_group] + columns_.offsets[column_group][c]) - 2.0 * sums[c];
      // The second test is for equal points, whose distance must be exactly zero.
      kept &= (16.0 * (squared + slack_) > norms) & (squared > 0x1p-30 * norms);
      squared.store(values[c].data() + half * kHalf);
    }
    return all(kept);
  }

  const double slack_;
  const std::function<void(std::span<Block>)> profile_;
  PairwiseTile<Term::kSquaredDifference, Identity> direct_{Identity{}};
  Points all_rows_{};
  std::vector<double> centre_;
  Groups<kHalf> rows_;
  Groups<4> columns_;
  Index groups_ = 0, repeated_ = 0;
  bool is_packed_ = false, is_direct_ = false;
};

}  // namespace

std::unique_ptr<Tile> matrix_product_tile(double slack,
                                          std::function<void(std::span<Block>)> profile) {
  return std::make_unique<MatrixProductTile>(slack, profile);
}

}  // namespace spd::embeddings
