// Between records in memory (item after item, `size` numbers each) and lanes (one item per lane).
#pragma once

#include "simd/lanes.h"

namespace spd {
namespace detail {

// All `width` records. Precondition: they are at least as many as a register holds.
void load_all(const double* records, Index size, int width, double* lanes);
void store_all(const double* lanes, Index size, int width, double* records);
void store_all(const float* lanes, Index size, int width, float* records);

}  // namespace detail

// Lanes past `count` repeat the last item, so they hold valid input and need no mask.
template <int W>
void load_records(const double* records, Index size, int count, Lanes<W>* to) {
  if (W >= kRegister && count == W) return detail::load_all(records, size, W, to->data());
  for (int lane = 0; lane < W; ++lane) {
    const double* record = records + std::min(lane, count - 1) * size;
    for (Index entry = 0; entry < size; ++entry) to[entry][lane] = record[entry];
  }
}

template <int W, class T>
SPD_INLINE void store_lane(const Lanes<W, T>* from, Index size, int lane, T* record) {
  for (Index entry = 0; entry < size; ++entry) record[entry] = from[entry][lane];
}

// The first `count` lanes.
template <int W, class T>
void store_records(const Lanes<W, T>* from, Index size, int count, T* records) {
  if (sizeof(*from) >= registers::kBytes && count == W) {
    return detail::store_all(from->data(), size, W, records);
  }
  for (int lane = 0; lane < count; ++lane) store_lane(from, size, lane, records + lane * size);
}

}  // namespace spd
