// One register of the instruction set that this module is built for, and the few operations that
// the compiler's vector types lack or do poorly.
#pragma once

#include <cmath>

#if defined(__AVX2__)
// GCC 12 mistakes the deliberately undefined registers in its own header for bugs.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define SPD_INLINE inline __attribute__((always_inline))

namespace spd::registers {

#if defined(__AVX512F__)
inline constexpr int kBytes = 64;
#define SPD_X86(name) _mm512_##name
#elif defined(__AVX2__)
inline constexpr int kBytes = 32;
#define SPD_X86(name) _mm256_##name
#else
inline constexpr int kBytes = 16;
#define SPD_X86(name) _mm_##name
#endif

template <class T, int N>
struct Of {
  typedef T Vector __attribute__((vector_size(sizeof(T) * N)));
  typedef T Unaligned __attribute__((vector_size(sizeof(T) * N), aligned(sizeof(T)), may_alias));
};

template <class V>
inline constexpr int kCount = sizeof(V) / sizeof(V{}[0]);

// Whether V is a whole register of T.
template <class V, class T>
inline constexpr bool kIsFull = sizeof(V) == kBytes && sizeof(V{}[0]) == sizeof(T);

template <class V>
SPD_INLINE V max(V a, V b) {
#ifdef __SSE2__
  if constexpr (kIsFull<V, double>) return SPD_X86(max_pd)(a, b);
  if constexpr (kIsFull<V, float>) return SPD_X86(max_ps)(a, b);
#endif
  return a > b ? a : b;
}

template <class V>
SPD_INLINE V min(V a, V b) {
#ifdef __SSE2__
  if constexpr (kIsFull<V, double>) return SPD_X86(min_pd)(a, b);
  if constexpr (kIsFull<V, float>) return SPD_X86(min_ps)(a, b);
#endif
  return a < b ? a : b;
}

template <class V>
SPD_INLINE V sqrt(V a) {
#if defined(__SSE2__)
  if constexpr (kIsFull<V, double>) return SPD_X86(sqrt_pd)(a);
  if constexpr (kIsFull<V, float>) return SPD_X86(sqrt_ps)(a);
#elif defined(__aarch64__)
  if constexpr (kIsFull<V, double>) return (V)vsqrtq_f64((float64x2_t)a);
  if constexpr (kIsFull<V, float>) return (V)vsqrtq_f32((float32x4_t)a);
#endif
  for (int i = 0; i < kCount<V>; ++i) a[i] = std::sqrt(a[i]);
  return a;
}

// Precondition: each element is all ones or all zeros.
template <class V>
SPD_INLINE bool any(V mask) {
  if constexpr (sizeof(V) == kBytes) {
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)mask) != 0;
#elif defined(__SSE2__)
    return SPD_X86(movemask_ps)((Of<float, kBytes / 4>::Vector) mask) != 0;
#elif defined(__aarch64__)
    return vmaxvq_u32((uint32x4_t)mask) != 0;
#endif
  }
  bool found = false;
  for (int i = 0; i < kCount<V>; ++i) found |= mask[i] != 0;
  return found;
}

// Elements I... of a and b laid end to end.
template <int... I, class V>
SPD_INLINE V shuffle(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, I...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){I...});
#endif
}

// While it lives, this thread's results that underflow are zero. Some x86 CPUs take a hundred times
// as long over a denormal one.
struct FlushUnderflow {
#ifdef __SSE2__
  FlushUnderflow() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushUnderflow() { _MM_SET_FLUSH_ZERO_MODE(before); }
  const unsigned before = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

#undef SPD_X86

}  // namespace spd::registers
