// Rows of a caller's weights.
#pragma once

#include "core/array.h"
#include "simd/elementary.h"

namespace spd {

// Copies the rows from `start` on, one in each lane, scaled to sum to 1. Refuses a weight that is
// negative or not finite, and a row of zeros.
template <int W>
void read_weights(const Array& weights, Index start, Lanes<W>* to) {
  const std::span row(to, weights.size());
  weights.load(start, to);
  Lanes<W> least = 0.0, sum = 0.0;
  for (const Lanes<W>& weight : row) least = min(weight, least), sum += weight;
  if (const Mask<W> sound = (least >= 0.0) & (sum > 0.0) & is_finite(sum); !all(sound)) {
    const int lane = first_lane(~sound);
    weights.require_finite(start + lane);
    for (Index k = 0; k < weights.size(); ++k) {
      if (row[k][lane] >= 0) continue;
      weights.refuse(start + lane, "holds " + show(row[k][lane]) + " at index " +
                                       std::to_string(k) + "; a weight cannot be negative");
    }
    weights.refuse(start + lane, sum[lane] == 0
                                     ? "is all zero; at least one weight must be positive"
                                     : "has a sum past float64; rescale it");
  }
  // A power of two first: kernel weights may be so small that 1 / sum overflows.
  const Lanes<W> shift = binade_inverse(binade(sum)), norm = 1.0 / (sum * shift);
  for (Lanes<W>& weight : row) weight = weight * shift * norm;
}

inline void read_weights(const Array& weights, Index row, double* to) {
  read_weights(weights, row, reinterpret_cast<Lanes<1>*>(to));
}

}  // namespace spd
