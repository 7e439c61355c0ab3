// T = Z diag(values) Zᵀ for tridiagonal T, by QL sweeps with Wilkinson's shift.
//
// Two rearrangements keep the arithmetic units busy, and change no error bound:
//  - The pivots of a sweep are carried as unnormalised ratios, so that no square root or division
//    waits for the one before it.
//  - The cosine of each rotation is left out, and collected in one scale per column of Z, so that a
//    rotation is two multiply-adds.
// A lane that has converged is rotated by exactly the identity, so its result does not depend on
// its neighbours. Precondition: the norm of T is near 1.
#pragma once

#include <vector>

#include "linalg/batched/householder.h"

namespace spd {

class Ql {
 public:
  // Leaves the eigenvalues in `diagonal`, and remembers Z if `with_vectors`.
  void diagonalise(int p, Wide* diagonal, Wide* coupling, bool with_vectors);

  // strip = strip · Z.
  void apply(StripColumn* strip) const;

 private:
  // The rotations in planes (i, i + 1) for i from end - 1 down to begin, two coefficients each; or,
  // if `scales`, a coefficient that multiplies each column from begin to end - 1.
  struct Step {
    int begin, end;
    bool scales;
  };

  template <bool WithVectors>
  void sweep(int top, int end, Wide bottom, Wide corner, Wide* diagonal, Wide* coupling);
  Wide* record(Step step);
  // Records that the columns of Z are multiplied by their scales, or by powers of two near those.
  void flush_scales(bool wholly);

  std::vector<Step> steps_;
  std::vector<Wide> coefficients_;
  Index used_ = 0;
  std::vector<Wide> scales_;
};

}  // namespace spd
