// The middle stage of every mean: weighted sums of rows, for one set of weights in each lane.
#pragma once

#include "simd/lanes.h"

namespace spd {
namespace detail {

template <int Columns>
SPD_INLINE void accumulate(const Block* __restrict weights, const double* __restrict rows,
                           Index stride, int count, Block* __restrict sums) {
  Block held[Columns];
  for (int c = 0; c < Columns; ++c) held[c] = sums[c];
  for (int j = 0; j < count; ++j, rows += stride) {
    for (int c = 0; c < Columns; ++c) held[c] += weights[j] * rows[c];
  }
  for (int c = 0; c < Columns; ++c) sums[c] = held[c];
}

}  // namespace detail

// sums[c] += Σⱼ weights[j] rows[j][c], three columns at a time: twelve registers of sums.
inline void accumulate(const Block* weights, const double* rows, Index columns, int count,
                       Block* sums) {
  Index c = 0;
  for (; c + 3 <= columns; c += 3)
    detail::accumulate<3>(weights, rows + c, columns, count, sums + c);
  for (; c < columns; ++c) detail::accumulate<1>(weights, rows + c, columns, count, sums + c);
}

// For one set of weights the compiler puts columns in the lanes, and four rows share a pass. The
// terms are added in the same order as above.
inline void accumulate(const double* w, const double* __restrict rows, Index columns, int count,
                       double* __restrict sums) {
  for (; count >= 4; count -= 4, w += 4, rows += 4 * columns) {
    for (Index c = 0; c < columns; ++c) {
      double sum = sums[c];
      for (int j = 0; j < 4; ++j) sum += w[j] * rows[j * columns + c];
      sums[c] = sum;
    }
  }
  for (; count > 0; --count, ++w, rows += columns) {
    for (Index c = 0; c < columns; ++c) sums[c] += *w * rows[c];
  }
}

}  // namespace spd
