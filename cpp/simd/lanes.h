// Lanes<W>: W doubles that go through every operation together, one independent problem in each.
// Lanes<W, float> is the same in single precision, in half as many registers.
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
#include <type_traits>

#include "simd/registers.h"

namespace spd {

using Index = std::ptrdiff_t;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kLargest = std::numeric_limits<double>::max();
inline constexpr double kSmallest = std::numeric_limits<double>::min();

// The doubles in one register, and in the block of registers that most loops work on.
inline constexpr int kRegister = registers::kBytes / 8;
inline constexpr int kBlock = 4 * kRegister;
// How many registers a loop may count on.
inline constexpr int kRegisterFile = kRegister == 8 ? 32 : 16;

#define SPD_EACH_PART(Result, expression)                            \
  Result result;                                                     \
  _Pragma("GCC unroll 8") for (int k = 0; k < Result::kParts; ++k) { \
    result.part[k] = (typename Result::Part)(expression);            \
  }                                                                  \
  return result

// The bits of each lane. A comparison gives all ones where it holds, and zero elsewhere.
template <int W, class T = double>
struct Bits {
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int kStep = std::min<int>(W, registers::kBytes / sizeof(T));
  static constexpr int kParts = W / kStep;
  using Part = typename registers::Of<Word, kStep>::Vector;
  Part part[kParts];

  Bits() = default;
  SPD_INLINE Bits(std::uint64_t word) {
    _Pragma("GCC unroll 8") for (int k = 0; k < kParts; ++k) part[k] = Part{} + Word(word);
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

template <int W, class T = double>
using Mask = Bits<W, T>;

template <int W, class T = double>
struct Lanes {
  using OwnBits = Bits<W, T>;
  static constexpr int kStep = Bits<W, T>::kStep;
  static constexpr int kParts = Bits<W, T>::kParts;
  using Part = typename registers::Of<T, kStep>::Vector;
  using Unaligned = typename registers::Of<T, kStep>::Unaligned;
  Part part[kParts];

  Lanes() = default;
  SPD_INLINE Lanes(T value) {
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

  static SPD_INLINE Lanes load(const T* from) {
    SPD_EACH_PART(Lanes, *reinterpret_cast<const Unaligned*>(from + k * kStep));
  }
  SPD_INLINE void store(T* to) const {
    _Pragma("GCC unroll 8") for (int k = 0; k < kParts; ++k) {
      *reinterpret_cast<Unaligned*>(to + k * kStep) = part[k];
    }
  }
  SPD_INLINE T* data() { return reinterpret_cast<T*>(part); }
  SPD_INLINE const T* data() const { return reinterpret_cast<const T*>(part); }
  SPD_INLINE T& operator[](int lane) { return data()[lane]; }
  SPD_INLINE T operator[](int lane) const { return data()[lane]; }

  static SPD_INLINE Lanes from_bits(const Bits<W, T>& a) { SPD_EACH_PART(Lanes, a.part[k]); }
  SPD_INLINE Bits<W, T> bits() const { SPD_EACH_PART(OwnBits, part[k]); }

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
#define SPD_OPERATOR(op)                                                     \
  friend SPD_INLINE Mask<W, T> operator op(const Lanes& a, const Lanes& b) { \
    SPD_EACH_PART(OwnBits, a.part[k] op b.part[k]);                          \
  }
  SPD_OPERATOR(<);
  SPD_OPERATOR(<=);
  SPD_OPERATOR(>);
  SPD_OPERATOR(>=);
  SPD_OPERATOR(==);
#undef SPD_OPERATOR

  // Both give b where either argument is NaN.
  friend SPD_INLINE Lanes max(const Lanes& a, const Lanes& b) {
    SPD_EACH_PART(Lanes, registers::max(a.part[k], b.part[k]));
  }
  friend SPD_INLINE Lanes min(const Lanes& a, const Lanes& b) {
    SPD_EACH_PART(Lanes, registers::min(a.part[k], b.part[k]));
  }
  friend SPD_INLINE Lanes sqrt(const Lanes& a) { SPD_EACH_PART(Lanes, registers::sqrt(a.part[k])); }
  friend SPD_INLINE Lanes abs(const Lanes& a) { return from_bits(a.bits() & ~kSign); }
  // a, negated where b is negative.
  friend SPD_INLINE Lanes times_sign(const Lanes& a, const Lanes& b) {
    return from_bits(a.bits() ^ (b.bits() & kSign));
  }
  friend SPD_INLINE Lanes select(const Mask<W, T>& mask, const Lanes& yes, const Lanes& no) {
    return from_bits((mask & yes.bits()) | (~mask & no.bits()));
  }
  // a where the mask holds, and exactly zero elsewhere, even where a is NaN.
  friend SPD_INLINE Lanes keep(const Mask<W, T>& mask, const Lanes& a) {
    return from_bits(mask & a.bits());
  }
  friend SPD_INLINE Mask<W, T> is_finite(const Lanes& a) {
    return abs(a) <= std::numeric_limits<T>::max();
  }

 private:
  static constexpr std::uint64_t kSign = std::uint64_t{1} << (8 * sizeof(T) - 1);
};

#undef SPD_EACH_PART

using Block = Lanes<kBlock>;

// The same numbers in the other precision.
template <class To, int W, class From>
SPD_INLINE Lanes<W, To> convert(const Lanes<W, From>& from) {
  if constexpr (std::is_same_v<To, From>) return from;
  // As many numbers at a time as one register of floats holds.
  constexpr int n = Lanes<W, float>::kStep;
  using Source = typename registers::Of<From, n>::Unaligned;
  using Target = typename registers::Of<To, n>::Unaligned;
  Lanes<W, To> to;
  _Pragma("GCC unroll 8") for (int at = 0; at < W; at += n) {
    *reinterpret_cast<Target*>(to.data() + at) =
        __builtin_convertvector(*reinterpret_cast<const Source*>(from.data() + at), Target);
  }
  return to;
}

template <int W, class T>
SPD_INLINE bool any(const Mask<W, T>& mask) {
  auto merged = mask.part[0];
  for (int k = 1; k < Mask<W, T>::kParts; ++k) merged |= mask.part[k];
  return registers::any(merged);
}

template <int W, class T>
SPD_INLINE bool all(const Mask<W, T>& mask) {
  return !any(~mask);
}

// Precondition: any(mask).
template <int W, class T>
int first_lane(const Mask<W, T>& mask) {
  int lane = 0;
  while (!mask[lane]) ++lane;
  return lane;
}

template <int W, class T>
SPD_INLINE T lane_sum(const Lanes<W, T>& a, int count = W) {
  T sum = 0;
  for (int lane = 0; lane < count; ++lane) sum += a[lane];
  return sum;
}

template <int W, class T>
SPD_INLINE T lane_max(const Lanes<W, T>& a) {
  return *std::max_element(a.data(), a.data() + W);
}

template <int W, class T>
SPD_INLINE T lane_min(const Lanes<W, T>& a) {
  return *std::min_element(a.data(), a.data() + W);
}

// How many of `width` lanes hold an item when a block starts at `start` and items end at `end`.
inline int filled(int width, Index start, Index end) {
  return static_cast<int>(std::min<Index>(width, end - start));
}

inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace spd
