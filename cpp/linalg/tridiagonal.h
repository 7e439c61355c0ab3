// Householder reduction and implicitly shifted QL across lanes, for any size.
//
// This is the method of Eigen's SelfAdjointEigenSolver (Golub and Van Loan, section 8.3), with a
// matrix in each lane and masks for branches. One matrix alone keeps a core waiting on square
// roots; a register of them shares that wait, and needs no shuffles or remainder loops.
// Precondition: the largest entry is near 1.
#pragma once

#include <vector>

#include "linalg/matrices.h"

namespace spd {

class TridiagonalSolver {
 public:
  using Number = Lanes<kRegister>;

  // Destroys `matrix`. Eigenvectors, if asked for, are the columns of `vectors`.
  void solve(Matrices<kRegister>& matrix, Number* values, Matrices<kRegister>* vectors);

 private:
  struct Rotation {
    Number cosine, sine;
  };
  // The rotations in planes (i, i + 1) for i from end - 1 down to begin.
  struct Sweep {
    int begin, end;
  };

  void reduce(Matrices<kRegister>& matrix, Number* diagonal);
  void diagonalise(int p, Number* diagonal, bool record);
  void form_vectors(const Matrices<kRegister>& reflectors, Matrices<kRegister>& vectors);

  std::vector<Number> coupling_, work_;
  std::vector<Rotation> rotations_;
  std::vector<Sweep> sweeps_;
};

}  // namespace spd
