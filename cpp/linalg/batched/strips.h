// How one solver serves a register of matrices (W = kRegister) and a single one (W = 1).
//
// Either way it works on full registers. A register holds the same entry of W matrices, or
// consecutive entries of one; in the second case a coefficient is repeated in every lane.
#pragma once

#include "simd/lanes.h"

namespace spd {

using Wide = Lanes<kRegister>;

// The consecutive entries of a matrix in one register.
template <int W>
inline constexpr int kEntries = kRegister / W;

// A strip is this many rows of each matrix, with one Block for each column. It stays in the
// first-level cache while it goes through every step that acts on rows independently.
template <int W>
inline constexpr int kStripRows = kBlock / W;

// Entry k of an array whose entries are W doubles each, repeated to fill N lanes.
template <int W, int N = kRegister>
SPD_INLINE Lanes<N> coefficient(const double* array, Index k) {
  if constexpr (W == 1) {
    return array[k];
  } else {
    Lanes<N> result;
    for (auto& part : result.part) part = Wide::load(array + k * W).part[0];
    return result;
  }
}

template <int W>
SPD_INLINE void set_coefficient(double* array, Index k, const Wide& value) {
  if constexpr (W == 1) {
    array[k] = value.part[0][0];
  } else {
    value.store(array + k * W);
  }
}

// The sum of each matrix's entries in a register, as a coefficient.
template <int W>
SPD_INLINE Wide entry_sum(const Wide& entries) {
  if constexpr (W == 1) {
    return lane_sum(entries);
  } else {
    return entries;
  }
}

}  // namespace spd
