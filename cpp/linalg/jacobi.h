// Cyclic Jacobi rotations across lanes, for sizes known at compile time.
//
// Closed forms for the cubic lose half the digits near repeated eigenvalues; rotations lose none.
// A lane that has converged is rotated by exactly the identity, so its result does not depend on
// its neighbours. Precondition: the largest entry is near 1, so that squares stay in range.
#pragma once

#include "simd/lanes.h"

namespace spd {

template <int P, bool WithVectors, int W>
class Jacobi {
 public:
  // Diagonalises factor · matrix. The eigenvectors are the columns of `vectors`.
  static void solve(const Lanes<W>* matrix, const Lanes<W>& factor, Lanes<W>* values,
                    Lanes<W>* vectors) {
    Lanes<W> opposite[3];  // The off-diagonal entry that is in neither row nor column k.
    for (int i = 0; i < P; ++i) {
      values[i] = factor * matrix[i * P + i];
      for (int j = 0; j < i; ++j) opposite[3 - i - j] = factor * matrix[i * P + j];
      for (int j = 0; WithVectors && j < P; ++j) vectors[i * P + j] = i == j ? 1.0 : 0.0;
    }
    if constexpr (P == 2) rotate<0, 1>(values, opposite, vectors);
    if constexpr (P == 3) {
      for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
        bool moved = rotate<0, 1>(values, opposite, vectors);
        moved |= rotate<0, 2>(values, opposite, vectors);
        moved |= rotate<1, 2>(values, opposite, vectors);
        if (!moved) break;
      }
    }
  }

 private:
  static constexpr int kMostSweeps = 16;  // Convergence is quadratic: four or five are typical.

  // Zeroes entry (I, J), and says whether any lane needed it.
  template <int I, int J>
  static SPD_INLINE bool rotate(Lanes<W>* diagonal, Lanes<W>* opposite, Lanes<W>* vectors) {
    const Lanes<W> entry = opposite[3 - I - J], square = entry * entry;
    const Mask<W> active =
        square > (0.25 * kEpsilon * kEpsilon) * abs(diagonal[I] * diagonal[J]) + 1e-64;
    if (!any(active)) return false;

    // (cosine, sine) is the unit vector along (|gap| + radius, ±entry).
    const Lanes<W> gap = 0.5 * (diagonal[J] - diagonal[I]);
    const Lanes<W> radius = sqrt(gap * gap + square), reach = abs(gap) + radius;
    const Lanes<W> norm = 1.0 / sqrt(reach * reach + square);
    const Lanes<W> cosine = select(active, reach * norm, 1.0);
    const Lanes<W> sine = keep(active, times_sign(entry * norm, gap));
    const Lanes<W> shift = keep(active, times_sign(2.0 * radius * (sine * sine), gap));
    const auto turn = [&](Lanes<W>& x, Lanes<W>& y) {
      const Lanes<W> turned = cosine * x - sine * y;
      y = sine * x + cosine * y;
      x = turned;
    };
    diagonal[I] -= shift;
    diagonal[J] += shift;
    opposite[3 - I - J] = keep(~active, entry);
    if constexpr (P == 3) turn(opposite[J], opposite[I]);
    for (int row = 0; WithVectors && row < P; ++row) {
      turn(vectors[row * P + I], vectors[row * P + J]);
    }
    return true;
  }
};

}  // namespace spd
