// Between records in memory (item after item, `size` doubles each) and lanes (one item per lane).
#pragma once

#include "simd/lanes.h"

namespace spd {

#ifdef __AVX2__
// Moves a 4 x 4 tile of doubles, transposed. Strides are between rows.
SPD_INLINE void transpose_tile(const double* from, Index from_stride, double* to, Index to_stride) {
  const auto halves = [&](int row, int column) {
    const double* low = from + row * from_stride + column;
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(low)),
                                _mm_loadu_pd(low + 2 * from_stride), 1);
  };
  for (int column = 0; column < 4; column += 2) {
    const __m256d even = halves(0, column), odd = halves(1, column);
    _mm256_storeu_pd(to + column * to_stride, _mm256_unpacklo_pd(even, odd));
    _mm256_storeu_pd(to + (column + 1) * to_stride, _mm256_unpackhi_pd(even, odd));
  }
}
#endif

// Lanes past `count` repeat the last item, so they hold valid input and need no mask.
template <int W>
SPD_INLINE void load_records(const double* records, Index size, int count, Lanes<W>* to) {
  if constexpr (W == 1) return void(std::copy_n(records, size, to->data()));
#ifdef __AVX2__
  if (W >= 4 && count == W && size >= 4) {
    for (Index next = 0; next < size; next += 4) {
      const Index entry = std::min(next, size - 4);
      for (int lane = 0; lane < W; lane += 4) {
        transpose_tile(records + lane * size + entry, size, to[entry].data() + lane, W);
      }
    }
    return;
  }
#endif
  // Whole registers are stored: a load of one that was written lane by lane would stall.
  constexpr int kStep = Lanes<W>::kStep;
  for (int first = 0; first < W; first += kStep) {
    const double* items[kStep];
    for (int i = 0; i < kStep; ++i) items[i] = records + std::min(first + i, count - 1) * size;
    for (Index entry = 0; entry < size; ++entry) {
      typename Lanes<W>::Part part;
      for (int i = 0; i < kStep; ++i) part[i] = items[i][entry];
      to[entry].part[first / kStep] = part;
    }
  }
}

template <int W>
SPD_INLINE void store_lane(const Lanes<W>* from, Index size, int lane, double* record) {
  for (Index entry = 0; entry < size; ++entry) record[entry] = from[entry][lane];
}

template <int W>
SPD_INLINE void store_records(const Lanes<W>* from, Index size, int count, double* records) {
  if constexpr (W == 1) return void(std::copy_n(from->data(), size * count, records));
#ifdef __AVX2__
  if (W >= 4 && count == W && size >= 4) {
    for (int lane = 0; lane < W; lane += 4) {
      for (Index next = 0; next < size; next += 4) {
        const Index entry = std::min(next, size - 4);
        transpose_tile(from[entry].data() + lane, W, records + lane * size + entry, size);
      }
    }
    return;
  }
#endif
  for (int lane = 0; lane < count; ++lane) store_lane(from, size, lane, records + lane * size);
}

}  // namespace spd
