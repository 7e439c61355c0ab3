#include "simd/transpose.h"

#include <utility>

namespace spd::detail {
namespace {

// One step of interleaving R registers: register K of a0 b0 a1 b1 ..., or of a0 b0 c0 a1 b1 c1 ...
// If Undo, the inverse: elements K, K + R, K + 2R, ... of the registers laid end to end.
template <int R, int K, bool Undo, class V, int... I>
SPD_INLINE V riffle(V a, V b, V c, std::integer_sequence<int, I...>) {
  constexpr int n = sizeof...(I);
  constexpr auto source = [](int i) {
    return Undo ? i * R + K : (K * n + i) % R * n + (K * n + i) / R;
  };
  const V two = registers::shuffle<source(I) % (2 * n)...>(a, b);
  if constexpr (R == 2) return two;
  return registers::shuffle<(source(I) < 2 * n ? I : source(I) - n)...>(two, c);
}

// Interleaves S registers, or undoes that, in one step for each prime factor (2 or 3) of S.
template <int S, bool Undo, int Left = S, class V>
SPD_INLINE void interleave(V* v) {
  if constexpr (Left > 1) {
    constexpr int R = Left % 2 ? 3 : 2, M = S / R, kIn = Undo ? 1 : M, kOut = Undo ? M : 1;
    constexpr std::make_integer_sequence<int, registers::kCount<V>> elements;
    V next[S];
#pragma GCC unroll 8
    for (int j = 0; j < M; ++j) {
      const V* from = v + (Undo ? R * j : j);
      V* to = next + (Undo ? j : R * j);
      const V a = from[0], b = from[kIn], c = from[(R - 1) * kIn];
      to[0] = riffle<R, 0, Undo>(a, b, c, elements);
      to[kOut] = riffle<R, 1, Undo>(a, b, c, elements);
      if constexpr (R == 3) to[2 * kOut] = riffle<R, 2, Undo>(a, b, c, elements);
    }
#pragma GCC unroll 9
    for (int j = 0; j < S; ++j) v[j] = next[j];
    interleave<S, Undo, Left / R>(v);
  }
}

// Reads S rows of N numbers, interleaves them, and writes S rows. For S = N that transposes them.
template <int S, int N, bool Undo, class T>
SPD_INLINE void move_tile(const T* from, Index from_stride, T* to, Index to_stride) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (S == 4 && sizeof(T) == 8) {  // Here loads cross halves faster than shuffles do.
    for (int column = 0; column < 4; column += 2) {
      const T *first = from + column, *second = first + from_stride;
      const __m256d even = _mm256_loadu2_m128d(first + 2 * from_stride, first);
      const __m256d odd = _mm256_loadu2_m128d(second + 2 * from_stride, second);
      _mm256_storeu_pd(to + column * to_stride, _mm256_unpacklo_pd(even, odd));
      _mm256_storeu_pd(to + (column + 1) * to_stride, _mm256_unpackhi_pd(even, odd));
    }
    return;
  }
#endif
  using Row = typename registers::Of<T, N>::Unaligned;
  typename registers::Of<T, N>::Vector rows[S];
#pragma GCC unroll 9
  for (int j = 0; j < S; ++j) rows[j] = *reinterpret_cast<const Row*>(from + j * from_stride);
  interleave<S, Undo>(rows);
#pragma GCC unroll 9
  for (int j = 0; j < S; ++j) *reinterpret_cast<Row*>(to + j * to_stride) = rows[j];
}

// Records of exactly S numbers, which whole registers read or write in order.
template <int S, bool Load, class T>
void move_short(const T* from, int width, T* to) {
  constexpr int n = registers::kBytes / sizeof(T);
  for (int lane = 0; lane < width; lane += n) {
    if (Load) move_tile<S, n, true>(from + lane * S, n, to + lane, width);
    if (!Load) move_tile<S, n, false>(from + lane, width, to + lane * S, n);
  }
}

// Records of any size, in square tiles of at most N. The last tile overlaps the one before it.
template <int N, bool Load, class T>
void move_tiles(const T* from, Index size, int width, T* to) {
  if constexpr (N > 1) {
    if (size < N) return move_tiles<N / 2, Load>(from, size, width, to);
  }
  for (int lane = 0; lane < width; lane += N) {
    for (Index next = 0; next < size; next += N) {
      const Index entry = std::min(next, size - N);
      const Index in_records = lane * size + entry, in_lanes = entry * width + lane;
      if (Load) move_tile<N, N, false>(from + in_records, size, to + in_lanes, width);
      if (!Load) move_tile<N, N, false>(from + in_lanes, width, to + in_records, size);
    }
  }
}

template <bool Load, class T>
void move_records(const T* from, Index size, int width, T* to) {
  if (size == 1) return move_short<1, Load>(from, width, to);
  if (size == 3) return move_short<3, Load>(from, width, to);
  if constexpr (registers::kBytes == 64) {  // Only AVX-512 does any shuffle in one instruction.
    if (size == 2) return move_short<2, Load>(from, width, to);
    if (size == 4) return move_short<4, Load>(from, width, to);
    if (size == 6) return move_short<6, Load>(from, width, to);
    if (size == 9) return move_short<9, Load>(from, width, to);
  }
  move_tiles<sizeof(T) == 8 ? kRegister : 4, Load>(from, size, width, to);
}

}  // namespace

void load_all(const double* records, Index size, int width, double* lanes) {
  move_records<true>(records, size, width, lanes);
}

void store_all(const double* lanes, Index size, int width, double* records) {
  move_records<false>(lanes, size, width, records);
}

void store_all(const float* lanes, Index size, int width, float* records) {
  move_records<false>(lanes, size, width, records);
}

}  // namespace spd::detail
