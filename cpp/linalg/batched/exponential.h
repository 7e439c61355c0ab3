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

inline constexpr double kSeriesRadius = 3.0;  // Of the eigenvalues of A.

// 1 + x q(x), where q is the Chebyshev interpolant of (eˣ - 1)/x within that radius.
template <class T>
constexpr auto exponential_series() {
  // clang-format off
  if constexpr (std::is_same_v<T, float>) return std::array{
      1.0f, 1.0f, 0.499999978f, 0.166666665f, 0.0416667346f, 0.0083333378f, 0.00138882874f,
      0.000198408743f, 2.48243616e-05f, 2.75723063e-06f, 2.7140312e-07f, 2.4777335e-08f,
      2.44957855e-09f, 1.84502617e-10f};
  else return std::array{
      1.0, 0.9999999999999999, 0.5, 0.16666666666666982, 0.04166666666666681, 0.008333333333321749,
      0.0013888888888883661, 0.0001984126984291616, 2.4801587302330217e-05, 2.7557319105243016e-06,
      2.7557319170396327e-07, 2.5052113301231956e-08, 2.0876759206764844e-09,
      1.6058920074839268e-10, 1.147068972005738e-11, 7.64908881935555e-13, 4.780346834004476e-14,
      2.7934237167339625e-15, 1.5537700638171e-16, 9.147961347972295e-18, 4.530017291470411e-19};
  // clang-format on
}

}  // namespace detail

// Replaces the lanes that it can of a packed 3 x 3 matrix by factor · exp(matrix), and returns
// them.
template <class T>
Mask<kBlock, T> series_expm(Lanes<kBlock, T>* __restrict packed, T factor) {
  using All = Lanes<kBlock, T>;
  static constexpr auto kSeries = detail::exponential_series<T>();
  constexpr T r = detail::kSeriesRadius;
  // Three passes, each over as many registers as it can keep busy without spilling any.
  constexpr int kOne = All::kStep, kMany = std::min(kBlock, kRegisterFile / 8 * kOne);
  using One = Lanes<kOne, T>;
  using Many = Lanes<kMany, T>;
  All mean, alpha, beta, of_identity, of_first, of_square;
  for (int at = 0; at < kBlock; at += kOne) {
    const auto entry = [&](int k) { return One::load(packed[k].data() + at); };
    const One m = (entry(0) + entry(2) + entry(5)) * T(1.0 / 3);
    const One xx = entry(0) - m, yy = entry(2) - m, zz = -(xx + yy);
    const One xy = entry(1), xz = entry(3), yz = entry(4), minor = xy * xy - xx * yy;
    m.store(mean.data() + at);
    (xz * xz + yz * yz + zz * zz + minor).store(alpha.data() + at);
    (xz * ((xy + xy) * yz - xz * yy) - xx * yz * yz - zz * minor).store(beta.data() + at);
  }
  // The roots of x³ - αx - β lie in [-r, r] when the first of these holds.
  const Mask<kBlock, T> usable = (abs(beta) + r * alpha <= r * r * r) & (abs(mean) < T(16));
  if (!any(usable)) return usable;

  const All size = exp2_in_range(mean * T(log2e)) * factor;
  for (int at = 0; at < kBlock; at += kMany) {
    constexpr int n = kSeries.size();
    const T* c = opaque(kSeries.data());
    const Many a = Many::load(alpha.data() + at), b = Many::load(beta.data() + at);
    Many c0 = c[n - 3], c1 = c[n - 2], c2 = c[n - 1];
#pragma GCC unroll 18
    for (int k = n - 4; k >= 0; --k) {
      const Many constant = c2 * b + c[k], linear = c2 * a + c0;
      c2 = c1, c1 = linear, c0 = constant;
    }
    c0.store(of_identity.data() + at);
    c1.store(of_first.data() + at);
    c2.store(of_square.data() + at);
  }

  const bool everywhere = all(usable);
  for (int at = 0; at < kBlock; at += kOne) {
    const auto part = [&](const All& block) { return One::load(block.data() + at); };
    const One xx = part(packed[0]) - part(mean), yy = part(packed[2]) - part(mean), zz = -(xx + yy);
    const One xy = part(packed[1]), xz = part(packed[3]), yz = part(packed[4]);
    const One c1 = part(of_first) * part(size), c2 = part(of_square) * part(size);
    // A² is αI plus the adjugate of A.
    const One c0 = part(of_identity) * part(size) + c2 * part(alpha);
    const auto put = [&](int k, One value) {
      if (!everywhere) value = select(part(All::from_bits(usable)).bits(), value, part(packed[k]));
      value.store(packed[k].data() + at);
    };
    put(0, c0 + c1 * xx + c2 * (yy * zz - yz * yz));
    put(1, c1 * xy + c2 * (xz * yz - xy * zz));
    put(2, c0 + c1 * yy + c2 * (xx * zz - xz * xz));
    put(3, c1 * xz + c2 * (xy * yz - xz * yy));
    put(4, c1 * yz + c2 * (xy * xz - yz * xx));
    put(5, c0 + c1 * zz + c2 * (xx * yy - xy * xy));
  }
  return usable;
}

// Limits on the eigenvalues of a logarithm, and on their spread.
struct LogBounds {
  double lowest = -kInfinity, highest = kInfinity, widest = kInfinity;
};

// matrix = factor · exp(matrix) by eigenvectors, but for the lanes that are `done`. Returns the
// lanes whose eigenvalues float64 holds in full.
template <int W>
Mask<W> spectral_expm(Matrices<W>& matrix, double factor, const Mask<W>& done,
                      Spectrum<W>& spectrum, Matrices<W>& scratch, const LogBounds& bounds = {}) {
  spectrum.decompose_logarithm(matrix);
  const Lanes<W> floor =
      max(min(spectrum.largest(), bounds.highest) - bounds.widest, bounds.lowest);
  spectrum.compose(scratch, [&](const Lanes<W>& value) {
    return exp(max(floor, min(bounds.highest, value))) * factor;
  });
  for (Index k = 0; k < matrix.size(); ++k) {
    matrix.data()[k] = select(done, matrix.data()[k], scratch.data()[k]);
  }
  return done | spectrum.is_representable();
}

// The same by whichever method suits each lane.
template <int W>
Mask<W> expm(Matrices<W>& matrix, double factor, Spectrum<W>& spectrum, Matrices<W>& scratch) {
  Mask<W> done = 0;
  if constexpr (W == kBlock) {
    if (matrix.p() == 3) {
      const Block* a = matrix.data();
      Block packed[] = {a[0], a[3], a[4], a[6], a[7], a[8]};
      done = series_expm(packed, factor);
      matrix.unpack([&](Index k) { return packed[k]; });
      if (all(done)) return done;
    }
  }
  return spectral_expm(matrix, factor, done, spectrum, scratch);
}

}  // namespace spd
