// The plane rotation that diagonalises [[first, entry], [entry, second]], on lanes.
#pragma once

#include "simd/lanes.h"

namespace spd {

// In a matrix whose largest entry is near 1, an entry whose square is below this is taken as zero.
inline constexpr double kNegligibleSquare = 1e-270;

template <int W>
struct Rotation {
  // Lanes that are not `active` get exactly the identity. Precondition: squares stay in range.
  SPD_INLINE Rotation(const Lanes<W>& first, const Lanes<W>& second, const Lanes<W>& entry,
                      const Mask<W>& active) {
    // (cosine, sine) is the unit vector along (reach, ±entry).
    const Lanes<W> gap = 0.5 * (second - first), square = entry * entry;
    const Lanes<W> reach = abs(gap) + sqrt(gap * gap + square);
    const Lanes<W> norm = 1.0 / sqrt(reach * reach + square);
    cosine = select(active, reach * norm, 1.0);
    sine = keep(active, times_sign(entry * norm, gap));
    shift = keep(active, times_sign(square / reach, gap));
  }

  SPD_INLINE void turn(Lanes<W>& x, Lanes<W>& y) const {
    const Lanes<W> turned = cosine * x - sine * y;
    y = sine * x + cosine * y;
    x = turned;
  }

  Lanes<W> cosine, sine;
  Lanes<W> shift;  // The eigenvalues are first - shift and second + shift.
};

}  // namespace spd
