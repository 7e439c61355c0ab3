// The exponential of symmetric 3 x 3 matrices without eigenvectors, where that loses no digits.
//
// Take out the mean eigenvalue m, leaving A with A³ = αA + βI (Cayley-Hamilton). Horner's rule on
// a power series then needs only the three coefficients of I, A and A², at two multiply-adds a
// term. The error is a few ε‖exp A‖, which is also small beside the least eigenvalue only while
// the eigenvalues of A are close: lanes with a wider spread are left to the eigensolver.
#pragma once

#include "linalg/spectrum.h"

namespace spd {
namespace detail {

// Replaces the lanes that it can by factor · exp(matrix), and returns them.
SPD_INLINE Mask<kBlock> polynomial_exponential(Block* __restrict matrix, double factor) {
  constexpr double kRadius = 3.0;  // Of the eigenvalues of A.
  // 1 + x q(x), where q is the Chebyshev interpolant of (eˣ - 1)/x on that range (error 2e-16).
  // clang-format off
  static constexpr double kSeries[] = {
      1.0, 0.9999999999999999, 0.5, 0.16666666666666982, 0.04166666666666681, 0.008333333333321749,
      0.0013888888888883661, 0.0001984126984291616, 2.4801587302330217e-05, 2.7557319105243016e-06,
      2.7557319170396327e-07, 2.5052113301231956e-08, 2.0876759206764844e-09,
      1.6058920074839268e-10, 1.147068972005738e-11, 7.64908881935555e-13, 4.780346834004476e-14,
      2.7934237167339625e-15, 1.5537700638171e-16, 9.147961347972295e-18, 4.530017291470411e-19};
  // clang-format on

  // Three passes, each over as many registers as it can keep busy without spilling any.
  using One = Lanes<kRegister>;
  using Two = Lanes<2 * kRegister>;
  Block mean, alpha, beta, of_identity, of_first, of_square;
  for (int at = 0; at < kBlock; at += kRegister) {
    const auto entry = [&](int k) { return One::load(matrix[k].data() + at); };
    const One m = (entry(0) + entry(4) + entry(8)) * (1.0 / 3);
    const One xx = entry(0) - m, yy = entry(4) - m, zz = -(xx + yy);
    const One xy = entry(3), xz = entry(6), yz = entry(7), minor = xy * xy - xx * yy;
    m.store(mean.data() + at);
    (xz * xz + yz * yz + zz * zz + minor).store(alpha.data() + at);
    (xz * ((xy + xy) * yz - xz * yy) - xx * yz * yz - zz * minor).store(beta.data() + at);
  }
  // The roots of x³ - αx - β lie in [-r, r] when the first of these holds.
  const Mask<kBlock> usable =
      (abs(beta) + kRadius * alpha <= kRadius * kRadius * kRadius) & (abs(mean) < 16.0);
  if (!any(usable)) return usable;

  const Block size = exp2_in_range(mean * log2e) * factor;
  for (int at = 0; at < kBlock; at += 2 * kRegister) {
    const double* c = opaque(kSeries);
    const Two a = Two::load(alpha.data() + at), b = Two::load(beta.data() + at);
    Two c0 = c[18], c1 = c[19], c2 = c[20];
#pragma GCC unroll 18
    for (int k = 17; k >= 0; --k) {
      const Two constant = c2 * b + c[k], linear = c2 * a + c0;
      c2 = c1, c1 = linear, c0 = constant;
    }
    c0.store(of_identity.data() + at);
    c1.store(of_first.data() + at);
    c2.store(of_square.data() + at);
  }

  const bool everywhere = all(usable);
  for (int at = 0; at < kBlock; at += kRegister) {
    const auto part = [&](const Block& block) { return One::load(block.data() + at); };
    const One xx = part(matrix[0]) - part(mean), yy = part(matrix[4]) - part(mean), zz = -(xx + yy);
    const One xy = part(matrix[3]), xz = part(matrix[6]), yz = part(matrix[7]);
    const One c1 = part(of_first) * part(size), c2 = part(of_square) * part(size);
    // A² is αI plus the adjugate of A.
    const One c0 = part(of_identity) * part(size) + c2 * part(alpha);
    const auto put = [&](int i, int j, One value) {
      if (!everywhere)
        value = select(part(Block::from_bits(usable)).bits(), value, part(matrix[3 * i + j]));
      value.store(matrix[3 * i + j].data() + at);
      if (i != j) value.store(matrix[3 * j + i].data() + at);
    };
    put(0, 0, c0 + c1 * xx + c2 * (yy * zz - yz * yz));
    put(1, 1, c0 + c1 * yy + c2 * (xx * zz - xz * xz));
    put(2, 2, c0 + c1 * zz + c2 * (xx * yy - xy * xy));
    put(1, 0, c1 * xy + c2 * (xz * yz - xy * zz));
    put(2, 0, c1 * xz + c2 * (xy * yz - xz * yy));
    put(2, 1, c1 * yz + c2 * (xy * xz - yz * xx));
  }
  return usable;
}

}  // namespace detail

// matrix = factor · exp(matrix). Returns the lanes whose eigenvalues float64 holds in full.
template <int W>
Mask<W> expm(Matrices<W>& matrix, double factor, Spectrum<W>& spectrum, Matrices<W>& scratch) {
  Mask<W> done = 0;
  if constexpr (W == kBlock) {
    if (matrix.p() == 3 && factor > 1e-280 && factor < 1e280) {
      done = detail::polynomial_exponential(matrix.data(), factor);
      if (all(done)) return done;
    }
  }
  spectrum.decompose_logarithm(matrix);
  spectrum.compose(scratch, [&](const Lanes<W>& value) { return exp(value) * factor; });
  for (Index k = 0; k < matrix.size(); ++k) {
    matrix.data()[k] = select(done, matrix.data()[k], scratch.data()[k]);
  }
  return done | spectrum.is_representable();
}

}  // namespace spd
