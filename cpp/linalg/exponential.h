// The exponential of symmetric 3 x 3 matrices without eigenvectors, where that loses no digits.
//
// Take out the mean eigenvalue m, leaving A with A³ = αA + βI (Cayley-Hamilton). Horner's rule on
// the Taylor series then needs only the three coefficients of I, A and A², at two multiply-adds a
// term. The error is a few ε‖exp A‖, which is also small beside the least eigenvalue only while
// the eigenvalues of A are close: lanes with a wider spread are left to the eigensolver.
#pragma once

#include "linalg/spectrum.h"

namespace spd {
namespace detail {

// Replaces the lanes that it can by factor · exp(matrix), and returns them.
SPD_INLINE Mask<kBlock> polynomial_exponential(Block* __restrict matrix, double factor) {
  constexpr double kRadius = 3.0;  // Of the eigenvalues of A.
  constexpr auto& kTaylor = kInverseFactorials<27>;

  const Block mean = (matrix[0] + matrix[4] + matrix[8]) * (1.0 / 3);
  const Block xx = matrix[0] - mean, yy = matrix[4] - mean, zz = -(xx + yy);
  const Block xy = matrix[3], xz = matrix[6], yz = matrix[7];
  const Block alpha = xy * xy + xz * xz + yz * yz + zz * zz - xx * yy;
  const Block beta = xx * (yy * zz - yz * yz) + xy * (2.0 * xz * yz - xy * zz) - xz * xz * yy;
  // The roots of x³ - αx - β lie in [-r, r] when these two hold.
  const Mask<kBlock> usable = (abs(beta) + kRadius * alpha <= kRadius * kRadius * kRadius) &
                              (alpha <= 3 * kRadius * kRadius) & (abs(mean) < 16.0);
  if (!any(usable)) return usable;

  Block of_identity = kTaylor[24], of_first = kTaylor[25], of_square = kTaylor[26];
#pragma GCC unroll 24
  for (int k = 23; k >= 0; --k) {
    const Block constant = of_square * beta + kTaylor[k], linear = of_square * alpha + of_identity;
    of_square = of_first;
    of_first = linear;
    of_identity = constant;
  }
  const Block size = exp2_above(mean * log2e, -kInfinity) * factor;
  const Block c0 = of_identity * size, c1 = of_first * size, c2 = of_square * size;
  const bool everywhere = all(usable);
  const auto put = [&](int i, int j, const Block& value) {
    matrix[3 * i + j] = matrix[3 * j + i] =
        everywhere ? value : select(usable, value, matrix[3 * i + j]);
  };
  put(0, 0, c0 + c1 * xx + c2 * (xx * xx + xy * xy + xz * xz));
  put(1, 1, c0 + c1 * yy + c2 * (xy * xy + yy * yy + yz * yz));
  put(2, 2, c0 + c1 * zz + c2 * (xz * xz + yz * yz + zz * zz));
  put(1, 0, c1 * xy + c2 * (xz * yz - xy * zz));
  put(2, 0, c1 * xz + c2 * (xy * yz - xz * yy));
  put(2, 1, c1 * yz + c2 * (xy * xz - yz * xx));
  return usable;
}

}  // namespace detail

// matrix = factor · exp(matrix). Returns the lanes whose eigenvalues float64 holds in full.
template <int W>
Mask<W> exponentiate(Matrices<W>& matrix, double factor, Spectrum<W>& spectrum,
                     Matrices<W>& scratch) {
  Mask<W> done = 0;
  if constexpr (W == kBlock) {
    if (matrix.p() == 3 && factor > 1e-280 && factor < 1e280) {
      done = detail::polynomial_exponential(matrix.data(), factor);
      if (all(done)) return done;
    }
  }
  spectrum.decompose(matrix);
  spectrum.compose(scratch, [&](const Lanes<W>& value) { return exp(value) * factor; });
  for (Index k = 0; k < matrix.size(); ++k) {
    matrix.data()[k] = select(done, matrix.data()[k], scratch.data()[k]);
  }
  return done | spectrum.is_representable();
}

}  // namespace spd
