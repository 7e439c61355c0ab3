// exp, log and their relatives on lanes, each within a few units in the last place.
//
// The C library's are scalar, and Eigen 3.4's exp returns denormals where the answer is zero.
#pragma once

#include <array>
#include <numbers>

#include "simd/lanes.h"

namespace spd {

using std::numbers::ln2;
using std::numbers::log2e;

// 1/k! for k < N.
template <int N>
inline constexpr std::array<double, N> kInverseFactorials = [] {
  std::array<double, N> result{};
  double factorial = 1;  // Exact up to 22!.
  for (int k = 0; k < N; factorial *= ++k) result[k] = 1 / factorial;
  return result;
}();

// Hides constants from the compiler, which would otherwise load each again for every register.
template <class T>
SPD_INLINE const T* opaque(const T* constants) {
  asm volatile("" : "+r"(constants));
  return constants;
}

// The sum of coefficients[k] x^(k - First) over k >= First.
template <std::size_t First = 0, int W, class T, std::size_t N>
SPD_INLINE Lanes<W, T> horner(const Lanes<W, T>& x, const std::array<T, N>& coefficients) {
  const T* c = Lanes<W, T>::kParts > 1 ? opaque(coefficients.data()) : coefficients.data();
  Lanes<W, T> sum = c[N - 1];
#pragma GCC unroll 32
  for (std::size_t k = N - 1; k > First; --k) sum = sum * x + c[k - 1];
  return sum;
}

// Adding this rounds to an integer, and leaves the integer in the low bits.
inline constexpr double kRounder = 0x1.8p52;

// The nearest integer. Precondition: |x| < 2^51.
template <int W>
SPD_INLINE Lanes<W> round(const Lanes<W>& x) {
  return (x + kRounder) - kRounder;
}

// The power of two at or below x >= 0, kept where both it and its reciprocal are normal.
template <int W>
SPD_INLINE Lanes<W> binade(const Lanes<W>& x) {
  return Lanes<W>::from_bits(min(max(x, 0x1p-1022), 0x1p1022).bits() & std::uint64_t{0x7ff} << 52);
}

// 1/x without a division, for a power of two from binade().
template <int W>
SPD_INLINE Lanes<W> binade_inverse(const Lanes<W>& x) {
  return Lanes<W>::from_bits(Bits<W>(std::uint64_t{2046} << 52) - x.bits());
}

namespace detail {

inline constexpr double kLn2High = 0x1.62e42fep-1;  // Short, so that an integer times it is exact.
inline constexpr double kLn2Low = 0x1.f473de6af278fp-30;

// 2^r for |r| <= 1/2 as 1 + r q(r), where q is a Chebyshev interpolant. The errors are 2e-17 and,
// for weights, whose logarithms have already been rounded by more, 6e-16.
// clang-format off
inline constexpr std::array kExp2{
    1.0, 0.6931471805599453, 0.24022650695910097, 0.0555041086648216, 0.009618129107606888,
    0.0013333558146416936, 0.0001540353044173605, 1.525273382983612e-05, 1.321544258792169e-06,
    1.0178062445845774e-07, 7.072585949269223e-09, 4.4549605981865186e-10};
inline constexpr std::array kExp2ForWeights{
    1.0, 0.6931471805599462, 0.24022650695910075, 0.05550410866465167, 0.009618129107618665,
    0.0013333558200794592, 0.00015403530424776529, 1.5252672924850737e-05, 1.3215451633221434e-06,
    1.0205905413765595e-07, 7.070977866508138e-09};
// For float32, with an error of 2e-7.
inline constexpr std::array kExp2Single{
    1.0f, 0.6931472f, 0.2402235f, 0.05550381f, 0.009666368f, 0.0013381302f};
// For |r| <= 1/32, with an error of 2e-17, and the 2^(k/16) that it is multiplied by.
inline constexpr std::array kExp2Short{
    1.0, 0.6931471805599457, 0.24022650695910075, 0.0555041086566393, 0.009618129106919537,
    0.0013333781576784268, 0.00015403723980749256};
alignas(64) inline constexpr double kSixteenths[] = {
    1.0, 1.0442737824274138, 1.0905077326652577, 1.1387886347566916, 1.189207115002721,
    1.241857812073484, 1.2968395546510096, 1.3542555469368927, 1.4142135623730951,
    1.4768261459394993, 1.5422108254079407, 1.6104903319492543, 1.681792830507429,
    1.7562521603732995, 1.8340080864093424, 1.9152065613971474};
// clang-format on

// x 2^k for an integer k, in two steps so that it overflows and underflows as it should.
template <int W>
SPD_INLINE Lanes<W> times_exp2(const Lanes<W>& x, const Lanes<W>& k) {
#ifdef __AVX512F__
  if constexpr (W >= kRegister) {
    Lanes<W> result;
#pragma GCC unroll 8
    for (int i = 0; i < Lanes<W>::kParts; ++i) {
      result.part[i] = _mm512_scalef_pd(x.part[i], k.part[i]);
    }
    return result;
  }
#endif
  const auto power = [](const Lanes<W>& n) {
    return Lanes<W>::from_bits((n + (kRounder + 1023)).bits() << 52);
  };
  const Lanes<W> bounded = min(2040.0, max(-2040.0, k)), half = round(0.5 * bounded);
  return x * power(half) * power(bounded - half);
}

// Splits x > 0 as m 2^exponent with m within a factor sqrt(2) of 1, and returns log m.
template <int W>
SPD_INLINE Lanes<W> log_mantissa(const Lanes<W>& x, Lanes<W>& exponent) {
  static constexpr std::array kAtanh{2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                     2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
  constexpr std::uint64_t kOne = 0x3ff0000000000000, kRootHalf = 0x3fe6a09e667f3bcd;
  const Bits<W> bits = x.bits();
  const Bits<W> biased = (bits + (kOne - kRootHalf)) >> 52;
  exponent = Lanes<W>::from_bits(biased | Lanes<W>(0x1p52).bits()) - (0x1p52 + 1023);
  const Lanes<W> f = Lanes<W>::from_bits(bits - (biased << 52) + kOne) - 1.0;
  const Lanes<W> s = f / (2.0 + f), square = s * s;
  return f - s * (f - square * horner(square, kAtanh));  // 2 atanh(s), as 2s = f - s f.
}

}  // namespace detail

// 2^x for kernel weights. If Rough, the error may be 5e-15, for two products fewer.
// Precondition: |x| <= 1020.
template <bool Rough = false, int W>
SPD_INLINE Lanes<W> exp2_in_range(const Lanes<W>& x) {
#ifdef __AVX512F__
  if constexpr (W >= kRegister) {  // Two registers hold a table, which halves the polynomial.
    const Lanes<W> shifted = x + kRounder / 16, nearest = shifted - kRounder / 16;
    constexpr double kLeading = Rough ? 0.0013333781576784268 : 1;
    const __m512d low = _mm512_load_pd(detail::kSixteenths) * kLeading;
    const __m512d high = _mm512_load_pd(detail::kSixteenths + 8) * kLeading;
    Lanes<W> entry;
#pragma GCC unroll 8
    for (int i = 0; i < Lanes<W>::kParts; ++i) {
      entry.part[i] = _mm512_permutex2var_pd(low, (__m512i)shifted.part[i], high);
    }
    // The instruction behind times_exp2 rounds its exponent down.
    const Lanes<W> r = x - nearest;
    if constexpr (!Rough) return detail::times_exp2(entry * horner(r, detail::kExp2Short), nearest);
    Lanes<W> monic = (r + 7.213523554453794) * r + 41.626682075907624;
    monic = ((monic * r + 180.1638233633077) * r + 519.8429092064918) * r + 749.9747871535003;
    return detail::times_exp2(entry * monic, nearest);
  }
#endif
  const Lanes<W> shifted = x + kRounder;
  const Lanes<W> fraction = horner(x - (shifted - kRounder), detail::kExp2ForWeights);
  return Lanes<W>::from_bits(fraction.bits() + (shifted.bits() << 52));
}

// Precondition: |x| <= 125.
template <int W>
SPD_INLINE Lanes<W, float> exp2_in_range(const Lanes<W, float>& x) {
  const Lanes<W, float> shifted = x + 0x1.8p23f;
  const Lanes<W, float> fraction = horner(x - (shifted - 0x1.8p23f), detail::kExp2Single);
  return Lanes<W, float>::from_bits(fraction.bits() + (shifted.bits() << 23));
}

// 2^x where x > floor, and exactly zero elsewhere, NaN included.
// Precondition: floor, and every x above it, is in the range of exp2_in_range.
template <int W, class T>
SPD_INLINE Lanes<W, T> exp2_above(const Lanes<W, T>& x, double floor) {
  const Lanes<W, T> power = exp2_in_range(x);
  return keep(x > floor, power);
}

template <int W>
SPD_INLINE Lanes<W> exp(const Lanes<W>& x) {
  const Lanes<W> bounded = min(800.0, max(-800.0, x)), k = round(bounded * log2e);
  const Lanes<W> rest = (bounded - k * detail::kLn2High) - k * detail::kLn2Low;
  return detail::times_exp2(horner(rest * log2e, detail::kExp2), k);
}

template <int W>
SPD_INLINE Lanes<W> expm1(const Lanes<W>& x) {
  return select(abs(x) < 0.5, x * horner<1>(x, kInverseFactorials<16>), exp(x) - 1.0);
}

// Precondition: x is finite and at least kSmallest.
template <int W>
SPD_INLINE Lanes<W> log(const Lanes<W>& x) {
  Lanes<W> exponent;
  const Lanes<W> rest = detail::log_mantissa(x, exponent);
  return exponent * detail::kLn2High + (rest + exponent * detail::kLn2Low);
}

// Precondition: x > -1 and finite.
template <int W>
SPD_INLINE Lanes<W> log1p(const Lanes<W>& x) {
  const Lanes<W> sum = 1.0 + x;
  return log(sum) + (x - (sum - 1.0)) / sum;
}

// x^t for a finite x >= kSmallest. The exponent of x is multiplied exactly, so that a huge or tiny
// x costs no digits.
template <int W>
SPD_INLINE Lanes<W> pow(const Lanes<W>& x, double t) {
  Lanes<W> exponent;
  const Lanes<W> rest = detail::log_mantissa(x, exponent) * log2e;
  const Lanes<W> high = Lanes<W>::from_bits(Lanes<W>(t).bits() & ~std::uint64_t{0xfff});
  const Lanes<W> exact = high * exponent, small = (t - high) * exponent + t * rest;
  const Lanes<W> k = round(min(4096.0, max(-4096.0, exact + small)));
  return detail::times_exp2(horner(min(1.0, max(-1.0, (exact - k) + small)), detail::kExp2), k);
}

}  // namespace spd
