// A = Q T Qᵀ with T tridiagonal, by Householder reflectors (Golub and Van Loan, section 8.3), for
// one matrix in each lane of a register.
//
// Each step makes one pass over the lower triangle, which applies the last reflector and multiplies
// by the next. Precondition: the largest entry is near 1.
#pragma once

#include <array>
#include <vector>

#include "linalg/matrices.h"

namespace spd {

using Wide = Lanes<kRegister>;

// Reflectors and rotations act on each row of the eigenvectors independently. So those are built in
// strips of a few rows, each of which stays in the first-level cache through every step.
inline constexpr int kStripRows = 4;
using StripColumn = std::array<Wide, kStripRows>;

class Householder {
 public:
  // Reduces factor · matrix. coupling[i] is entry (i, i + 1) of T, and the last is zero.
  void reduce(const Matrices<kRegister>& matrix, const Wide& factor, Wide* diagonal,
              Wide* coupling);

  // Writes the p columns of the strip of Q that starts at row `first`.
  void form(int first, StripColumn* strip) const;

 private:
  // Rows are stored in pairs, each padded to the same even length, so no pass has a remainder.
  static Index length(Index row) { return row / 2 * 2 + 2; }
  static Index offset(Index row) { return (row / 2 + row % 2) * length(row); }

  void pass(int rows, const Wide* u, const Wide* w, const Wide* next_u, Wide* product);

  int p_ = 0;
  // Row k of `reflectors_` is u, where I - u uᵀ is the reflector that cleared row k.
  std::vector<Wide> triangle_, reflectors_, work_;
};

}  // namespace spd
