// Splits one eigenpair off symmetric 3 x 3 matrices, so that a single rotation finishes the rest.
//
// Closed forms for the cubic lose half the digits near repeated roots. But the root farthest from
// the mean is always isolated, so it and its eigenvector are well conditioned, and the coupling
// that is dropped is a few ε‖A‖. Precondition: the largest entry is near 1.
#pragma once

#include "simd/elementary.h"

namespace spd {

// The largest root of y³ - 3y - 2r, for 0 <= r <= 1: an interpolant that is good to 1.4e-6, and one
// step of Halley's method.
template <int W>
SPD_INLINE Lanes<W> isolated_root(const Lanes<W>& r) {
  static constexpr std::array kInterpolant{1.73205212, 0.33323771, -0.09505003,
                                           0.04379925, -0.0179329, 0.0038946};
  const Lanes<W> y = horner(r, kInterpolant);
  const Lanes<W> value = y * (y * y - 3.0) - 2.0 * r, slope = 3.0 * y * y - 3.0;
  return y - value * slope / (slope * slope - 3.0 * y * value);
}

// Changes to a basis whose last vector is an eigenvector. opposite[k] is the off-diagonal entry in
// neither row nor column k. The columns of `basis` are written if WithVectors.
//
// Two kinds of lane keep their basis, since rotations serve them better: matrices with a graded
// diagonal, whose small eigenvalues then keep their digits, and those with exact zeros.
template <bool WithVectors, int W>
SPD_INLINE void deflate(Lanes<W>* __restrict diagonal, Lanes<W>* __restrict opposite,
                        Lanes<W>* __restrict basis) {
  using Number = Lanes<W>;
  const Number xx = diagonal[0], yy = diagonal[1], zz = diagonal[2];
  const Number yz = opposite[0], xz = opposite[1], xy = opposite[2], cycle = xy * xz * yz;
  const Mask<W> suited = (min(min(abs(xx), abs(yy)), abs(zz)) > 0x1p-10) & (abs(cycle) > 1e-60);

  // Less its mean eigenvalue, the matrix has the diagonal (a, b, c) and satisfies A³ = αA + βI.
  const Number mean = (xx + yy + zz) * (1.0 / 3);
  Number a = xx - mean, b = yy - mean, c = -(a + b);
  const Number alpha = xy * xy + xz * xz + yz * yz + c * c - a * b;
  const Number beta = a * (b * c - yz * yz) + 2.0 * cycle - xy * xy * c - xz * xz * b;
  const Number spread = sqrt(alpha * (1.0 / 3));
  const Number root = times_sign(spread, beta) * isolated_root(1.5 * abs(beta) / (alpha * spread));

  // Every column of the adjugate of A - root I is along the eigenvector. Take the longest.
  a -= root, b -= root, c -= root;
  const Number of_xx = b * c - yz * yz, of_yy = a * c - xz * xz, of_zz = a * b - xy * xy;
  const Number of_xy = xz * yz - xy * c, of_xz = xy * yz - xz * b, of_yz = xy * xz - yz * a;
  const Mask<W> second = of_yy > of_xx, third = of_zz > max(of_xx, of_yy);
  Number x = select(third, of_xz, select(second, of_xy, of_xx));
  Number y = select(third, of_yz, select(second, of_yy, of_xy));
  Number z = select(third, of_zz, select(second, of_yz, of_xz));

  // The basis is the reflector that takes the z axis to that vector.
  const Number length = sqrt(x * x + y * y + z * z);
  const Number to_unit = times_sign(1.0 / length, z), fold = length / (length + abs(z));
  x *= to_unit, y *= to_unit, z *= to_unit;
  const Number frame[3][3] = {{1.0 - x * x * fold, -(x * y * fold), -x},
                              {-(x * y * fold), 1.0 - y * y * fold, -y},
                              {-x, -y, -z}};
  const bool everywhere = all(suited);
  const auto put = [&](Number& to, const Number& value, const Number& otherwise) {
    to = everywhere ? value : select(suited, value, otherwise);
  };
#pragma GCC unroll 3
  for (int k = 0; k < 3; ++k) {
    const Number* v = frame[k];
    const Number image[3] = {xx * v[0] + xy * v[1] + xz * v[2], xy * v[0] + yy * v[1] + yz * v[2],
                             xz * v[0] + yz * v[1] + zz * v[2]};
    const auto along = [&](const Number* u) {
      return u[0] * image[0] + u[1] * image[1] + u[2] * image[2];
    };
    put(diagonal[k], along(v), diagonal[k]);
    put(opposite[2 - k], k == 0 ? along(frame[1]) : 0.0, opposite[2 - k]);
    for (int i = 0; WithVectors && i < 3; ++i) put(basis[3 * i + k], v[i], i == k ? 1.0 : 0.0);
  }
}

}  // namespace spd
