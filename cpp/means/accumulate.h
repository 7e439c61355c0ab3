// The middle stage of every mean: weighted sums of rows, for one set of weights in each lane.
#pragma once

#include "simd/lanes.h"

namespace spd {
namespace detail {

template <int Columns, class T>
SPD_INLINE void accumulate(const Lanes<kBlock, T>* __restrict weights, const T* __restrict rows,
                           Index stride, int count, Lanes<kBlock, T>* __restrict sums) {
  Lanes<kBlock, T> held[Columns];
  _Pragma("GCC unroll 6") for (int c = 0; c < Columns; ++c) held[c] = sums[c];
  for (int j = 0; j < count; ++j, rows += stride) {
    _Pragma("GCC unroll 6") for (int c = 0; c < Columns; ++c) held[c] += weights[j] * rows[c];
  }
  _Pragma("GCC unroll 6") for (int c = 0; c < Columns; ++c) sums[c] = held[c];
}

}  // namespace detail

// sums[c] += Σⱼ weights[j] rows[j][c], on as many columns at a time as the registers hold.
template <class T>
void accumulate(const Lanes<kBlock, T>* weights, const T* rows, Index columns, int count,
                Lanes<kBlock, T>* sums) {
  Index c = 0;
  for (; 6 * Lanes<kBlock, T>::kParts < kRegisterFile && c + 6 <= columns; c += 6) {
    detail::accumulate<6>(weights, rows + c, columns, count, sums + c);
  }
  for (; c + 3 <= columns; c += 3) {
    detail::accumulate<3>(weights, rows + c, columns, count, sums + c);
  }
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
