// A = Q T Qᵀ with T tridiagonal, by Householder reflectors (Golub and Van Loan, section 8.3).
//
// Each step makes one pass over the lower triangle, which applies the last reflector and multiplies
// by the next. Precondition: the largest entry is near 1. W is 1 or kRegister; see strips.h.
#pragma once

#include <vector>

#include "linalg/batched/strips.h"
#include "linalg/matrices.h"

namespace spd {

template <int W>
class Householder {
 public:
  // Reduces factor · matrix. coupling[i] is entry (i, i + 1) of T, and the last is zero.
  void reduce(const Matrices<W>& matrix, const Lanes<W>& factor, Wide* diagonal, Wide* coupling);

  // The strip of Q that starts at row `first`.
  void form(int first, Block* strip) const;

 private:
  // Rows are stored in bands, each as long as the band's last row, so that no pass has a remainder.
  static constexpr int kBand = W == 1 ? kRegister : 2;
  static Index registers(Index row) { return (row / kBand + 1) * (kBand / kEntries<W>); }
  static Index offset(Index row) {
    return (row / kBand * kBand / 2 + row % kBand) * registers(row);
  }

  void pass(int rows, const Wide* u, const Wide* w, const Wide* next_u, Wide* product);

  int p_ = 0;
  // Row k of `reflectors_` is u, where I - u uᵀ is the reflector that cleared row k.
  std::vector<Wide> triangle_, reflectors_, work_;
};

}  // namespace spd
