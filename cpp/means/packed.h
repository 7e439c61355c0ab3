// A block of symmetric matrices as its stages hand it on: one Block for each packed entry.
#pragma once

#include "linalg/matrices.h"

namespace spd {

// Calls work(first) with lanes first, ..., first + W - 1 in `matrix`, until `lanes` are covered.
template <int W, class Work>
SPD_INLINE void read_packed(const Block* packed, int lanes, Matrices<W>& matrix, Work&& work) {
  for (int first = 0; first < lanes; first += W) {
    matrix.unpack([&](Index k) { return Lanes<W>::load(packed[k].data() + first); });
    work(first);
  }
}

// The same, and what the work leaves in `matrix` goes back.
template <int W, class Work>
SPD_INLINE void update_packed(Block* packed, int lanes, Matrices<W>& matrix, Work&& work) {
  read_packed(packed, lanes, matrix, [&](int first) {
    work(first);
    Block* to = packed;
    with_size<W>(matrix.p(), [&](auto p) {
      for (int i = 0; i < p; ++i) {
        for (int j = 0; j <= i; ++j) matrix.data()[i * p + j].store(to++->data() + first);
      }
    });
  });
}

// The place of entry (i, j) among the packed ones.
inline Index packed_index(Index i, Index j) { return packed_size(std::max(i, j)) + std::min(i, j); }

// Writes the first `lanes` matrices whole, one after another.
inline void store_symmetric(const Block* packed, int p, int lanes, double* stack) {
  constexpr int kMost = kLargestUnrolled * kLargestUnrolled;
  Block whole[kMost];
  for (int i = 0; i < p; ++i) {
    for (int j = 0; j < p; ++j) {
      const Block& entry = packed[packed_index(i, j)];
      if (p * p <= kMost) whole[i * p + j] = entry;
      for (Index lane = 0; p * p > kMost && lane < lanes; ++lane) {
        stack[(lane * p + i) * p + j] = entry[lane];
      }
    }
  }
  if (p * p <= kMost) store_records(whole, p * p, lanes, stack);
}

}  // namespace spd
