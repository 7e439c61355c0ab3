// Cyclic Jacobi rotations across lanes, for sizes up to 3.
//
// They lose no digits near repeated eigenvalues, nor those of a graded matrix's small ones. A lane
// that has converged is rotated by exactly the identity, so its result does not depend on its
// neighbours. Precondition: the largest entry is near 1, so that squares stay in range.
#pragma once

#include "linalg/batched/deflation.h"
#include "linalg/batched/rotation.h"

namespace spd {

template <int P, bool WithVectors, int W>
class Jacobi {
 public:
  // Diagonalises factor · matrix. The eigenvectors are the columns of `vectors`.
  static void solve(const Lanes<W>* __restrict matrix, const Lanes<W>& factor,
                    Lanes<W>* __restrict values, Lanes<W>* __restrict vectors) {
    Lanes<W> opposite[3];  // The off-diagonal entry that is in neither row nor column k.
    for (int i = 0; i < P; ++i) {
      values[i] = factor * matrix[i * P + i];
      for (int j = 0; j < i; ++j) opposite[3 - i - j] = factor * matrix[i * P + j];
      for (int j = 0; WithVectors && P < 3 && j < P; ++j) vectors[i * P + j] = i == j ? 1.0 : 0.0;
    }
    if constexpr (P == 2) rotate<0, 1>(values, opposite, vectors);
    if constexpr (P == 3) {
      deflate<WithVectors>(values, opposite, vectors);
      for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
        rotate<0, 1>(values, opposite, vectors);
        bool moved = rotate<0, 2>(values, opposite, vectors);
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
    const Lanes<W> entry = opposite[3 - I - J];
    const Mask<W> active =
        entry * entry >
        (0.25 * kEpsilon * kEpsilon) * abs(diagonal[I] * diagonal[J]) + kNegligibleSquare;
    if (!any(active)) return false;

    const Rotation<W> rotation(diagonal[I], diagonal[J], entry, active);
    diagonal[I] -= rotation.shift;
    diagonal[J] += rotation.shift;
    opposite[3 - I - J] = keep(~active, entry);
    if constexpr (P == 3) rotation.turn(opposite[J], opposite[I]);
    for (int row = 0; WithVectors && row < P; ++row) {
      rotation.turn(vectors[row * P + I], vectors[row * P + J]);
    }
    return true;
  }
};

}  // namespace spd
