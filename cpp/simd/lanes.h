// Lanes<W>: W doubles that go through every operation together, one independent problem in each.
//
// Algorithms are written once over W. A Lanes wider than a register is several registers, whose
// independent chains hide the latency of division, square roots and Horner's rule. The registers
// are GCC and Clang vector types, because Eigen 3.4 vectorises neither select() nor 64-bit shifts.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

#define SPD_INLINE inline __attribute__((always_inline))

namespace spd {

using Index = std::ptrdiff_t;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kLargest = std::numeric_limits<double>::max();
inline constexpr double kSmallest = std::numeric_limits<double>::min();

#ifdef __AVX2__
inline constexpr int kRegister = 4;
#else
inline constexpr int kRegister = 2;
#endif
inline constexpr int kBlock = 4 * kRegister;

template <int N>
struct Register {
  typedef double Real __attribute__((vector_size(8 * N)));
  typedef double Unaligned __attribute__((vector_size(8 * N), aligned(8), may_alias));
  typedef std::uint64_t Word __attribute__((vector_size(8 * N)));
};

#define SPD_EACH_PART(Result, expression)                            \
  Result result;                                                     \
  _Pragma("GCC unroll 8") for (int k = 0; k < Result::kParts; ++k) { \
    result.part[k] = (typename Result::Part)(expression);            \
  }                                                                  \
  return result

// The bits of each lane. A comparison gives all ones where it holds, and zero elsewhere.
template <int W>
struct Bits {
  static constexpr int kStep = std::min(W, kRegister);
  static constexpr int kParts = W / kStep;
  using Part = typename Register<kStep>::Word;
  Part part[kParts];

  Bits() = default;
  SPD_INLINE Bits(std::uint64_t word) {
    _Pragma("GCC unroll 8") for (int k = 0; k < kParts; ++k) part[k] = Part{} + word;
  }
  SPD_INLINE bool operator[](int lane) const { return part[lane / kStep][lane % kStep] != 0; }

  friend SPD_INLINE Bits operator~(const Bits& a) { SPD_EACH_PART(Bits, ~a.part[k]); }
  friend SPD_INLINE Bits operator<<(const Bits& a, int n) { SPD_EACH_PART(Bits, a.part[k] << n); }
  friend SPD_INLINE Bits operator>>(const Bits& a, int n) { SPD_EACH_PART(Bits, a.part[k] >> n); }
#define SPD_OPERATOR(op)                                             \
  friend SPD_INLINE Bits operator op(const Bits& a, const Bits& b) { \
    SPD_EACH_PART(Bits, a.part[k] op b.part[k]);                     \
  }                                                                  \
  SPD_INLINE Bits& operator op## = (const Bits& b) { return *this = *this op b; }
  SPD_OPERATOR(&);
  SPD_OPERATOR(|);
  SPD_OPERATOR(^);
  SPD_OPERATOR(+);
  SPD_OPERATOR(-);
#undef SPD_OPERATOR
};

template <int W>
using Mask = Bits<W>;

template <int W>
struct Lanes {
  static constexpr int kStep = Bits<W>::kStep;
  static constexpr int kParts = Bits<W>::kParts;
  using Part = typename Register<kStep>::Real;
  using Unaligned = typename Register<kStep>::Unaligned;
  Part part[kParts];

  Lanes() = default;
  SPD_INLINE Lanes(double value) {
    // Unrolled, or GCC turns a zero into a call of memset.
    _Pragma("GCC unroll 8") for (int k = 0; k < kParts; ++k) part[k] = value - Part{};
  }
  // Register by register: GCC copies a whole struct in halves of registers, which stalls the next
  // full-width load.
  SPD_INLINE Lanes(const Lanes& other) { *this = other; }
  SPD_INLINE Lanes& operator=(const Lanes& other) {
    _Pragma("GCC unroll 8") for (int k = 0; k < kParts; ++k) part[k] = other.part[k];
    return *this;
  }

  static SPD_INLINE Lanes load(const double* from) {
    SPD_EACH_PART(Lanes, *reinterpret_cast<const Unaligned*>(from + k * kStep));
  }
  SPD_INLINE void store(double* to) const {
    _Pragma("GCC unroll 8") for (int k = 0; k < kParts; ++k) {
      *reinterpret_cast<Unaligned*>(to + k * kStep) = part[k];
    }
  }
  SPD_INLINE double* data() { return reinterpret_cast<double*>(part); }
  SPD_INLINE const double* data() const { return reinterpret_cast<const double*>(part); }
  SPD_INLINE double& operator[](int lane) { return data()[lane]; }
  SPD_INLINE double operator[](int lane) const { return data()[lane]; }

  static SPD_INLINE Lanes from_bits(const Bits<W>& a) { SPD_EACH_PART(Lanes, a.part[k]); }
  SPD_INLINE Bits<W> bits() const { SPD_EACH_PART(Bits<W>, part[k]); }

  friend SPD_INLINE Lanes operator-(const Lanes& a) { SPD_EACH_PART(Lanes, -a.part[k]); }
#define SPD_OPERATOR(op)                                                \
  friend SPD_INLINE Lanes operator op(const Lanes& a, const Lanes& b) { \
    SPD_EACH_PART(Lanes, a.part[k] op b.part[k]);                       \
  }                                                                     \
  SPD_INLINE Lanes& operator op## = (const Lanes& b) { return *this = *this op b; }
  SPD_OPERATOR(+);
  SPD_OPERATOR(-);
  SPD_OPERATOR(*);
  SPD_OPERATOR(/);
#undef SPD_OPERATOR
#define SPD_OPERATOR(op)                                                  \
  friend SPD_INLINE Mask<W> operator op(const Lanes& a, const Lanes& b) { \
    SPD_EACH_PART(Mask<W>, a.part[k] op b.part[k]);                       \
  }
  SPD_OPERATOR(<);
  SPD_OPERATOR(<=);
  SPD_OPERATOR(>);
  SPD_OPERATOR(>=);
  SPD_OPERATOR(==);
#undef SPD_OPERATOR

  // Both give b where either argument is NaN.
  friend SPD_INLINE Lanes max(const Lanes& a, const Lanes& b) {
    SPD_EACH_PART(Lanes, larger(a.part[k], b.part[k]));
  }
  friend SPD_INLINE Lanes min(const Lanes& a, const Lanes& b) {
    SPD_EACH_PART(Lanes, smaller(a.part[k], b.part[k]));
  }
  friend SPD_INLINE Lanes sqrt(const Lanes& a) { SPD_EACH_PART(Lanes, root(a.part[k])); }
  friend SPD_INLINE Lanes abs(const Lanes& a) { return from_bits(a.bits() & ~kSign); }
  // a, negated where b is negative.
  friend SPD_INLINE Lanes times_sign(const Lanes& a, const Lanes& b) {
    return from_bits(a.bits() ^ (b.bits() & kSign));
  }
  friend SPD_INLINE Lanes select(const Mask<W>& mask, const Lanes& yes, const Lanes& no) {
    return from_bits((mask & yes.bits()) | (~mask & no.bits()));
  }
  // a where the mask holds, and exactly zero elsewhere, even where a is NaN.
  friend SPD_INLINE Lanes keep(const Mask<W>& mask, const Lanes& a) {
    return from_bits(mask & a.bits());
  }
  friend SPD_INLINE Mask<W> is_finite(const Lanes& a) { return abs(a) <= kLargest; }

 private:
  static constexpr std::uint64_t kSign = std::uint64_t{1} << 63;

  static SPD_INLINE Part larger(Part a, Part b) {
#if defined(__AVX2__)
    if constexpr (kStep == 4) return _mm256_max_pd(a, b);
#elif defined(__SSE2__)
    if constexpr (kStep == 2) return _mm_max_pd(a, b);
#endif
    return a > b ? a : b;
  }
  static SPD_INLINE Part smaller(Part a, Part b) {
#if defined(__AVX2__)
    if constexpr (kStep == 4) return _mm256_min_pd(a, b);
#elif defined(__SSE2__)
    if constexpr (kStep == 2) return _mm_min_pd(a, b);
#endif
    return a < b ? a : b;
  }
  static SPD_INLINE Part root(Part a) {
#if defined(__AVX2__)
    if constexpr (kStep == 4) return _mm256_sqrt_pd(a);
#elif defined(__SSE2__)
    if constexpr (kStep == 2) return _mm_sqrt_pd(a);
#endif
    for (int i = 0; i < kStep; ++i) a[i] = std::sqrt(a[i]);
    return a;
  }
};

#undef SPD_EACH_PART

using Block = Lanes<kBlock>;

template <int W>
SPD_INLINE bool any(const Mask<W>& mask) {
  auto merged = mask.part[0];
  for (int k = 1; k < Mask<W>::kParts; ++k) merged |= mask.part[k];
#if defined(__AVX2__)
  if constexpr (W >= 4) return _mm256_movemask_pd((__m256d)merged) != 0;
#elif defined(__SSE2__)
  if constexpr (W >= 2) return _mm_movemask_pd((__m128d)merged) != 0;
#endif
  return (merged[0] | merged[Mask<W>::kStep - 1]) != 0;
}

template <int W>
SPD_INLINE bool all(const Mask<W>& mask) {
  return !any(~mask);
}

// Precondition: any(mask).
template <int W>
int first_lane(const Mask<W>& mask) {
  int lane = 0;
  while (!mask[lane]) ++lane;
  return lane;
}

template <int W>
SPD_INLINE double lane_sum(const Lanes<W>& a, int count = W) {
  double sum = 0;
  for (int lane = 0; lane < count; ++lane) sum += a[lane];
  return sum;
}

template <int W>
SPD_INLINE double lane_max(const Lanes<W>& a) {
  return *std::max_element(a.data(), a.data() + W);
}

template <int W>
SPD_INLINE double lane_min(const Lanes<W>& a) {
  return *std::min_element(a.data(), a.data() + W);
}

// How many of `width` lanes hold an item when a block starts at `start` and items end at `end`.
inline int filled(int width, Index start, Index end) {
  return static_cast<int>(std::min<Index>(width, end - start));
}

inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace spd
