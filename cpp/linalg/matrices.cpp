#include "linalg/matrices.h"

#include "linalg/eigen.h"

namespace spd {
namespace {

constexpr int kTile = 3;  // Nine sums and their operands fit in sixteen registers.

// Entries (i, j) to (i + N - 1, j + N - 1) of a bᵀ.
template <int N, bool Symmetric, int W>
SPD_INLINE void tile(const Lanes<W>* a, const Lanes<W>* b, Lanes<W>* out, Index p, Index i,
                     Index j) {
  Lanes<W> sums[N][N];
  for (int r = 0; r < N; ++r) {
    for (int c = 0; c < N; ++c) sums[r][c] = a[(i + r) * p] * b[(j + c) * p];
  }
  for (Index k = 1; k < p; ++k) {
    for (int r = 0; r < N; ++r) {
      for (int c = 0; c < N; ++c) sums[r][c] += a[(i + r) * p + k] * b[(j + c) * p + k];
    }
  }
  for (int r = 0; r < N; ++r) {
    for (int c = 0; c < N; ++c) {
      if (Symmetric && j + c > i + r) continue;
      out[(i + r) * p + j + c] = sums[r][c];
      if (Symmetric) out[(j + c) * p + i + r] = sums[r][c];
    }
  }
}

template <bool Symmetric, int W>
void product(const Matrices<W>& a, const Matrices<W>& b, Matrices<W>& out) {
  if constexpr (W == 1) {
    eigen::multiply(a, b, Symmetric, out);
  } else {
    // A block is four registers already. The last tile overlaps the one before it.
    constexpr int n = W == kBlock ? 1 : kTile;
    const Lanes<W>*left = a.data(), *right = b.data();
    Lanes<W>* to = out.data();
    with_size<W>(a.p(), [&](auto p) {
      for (int i = 0; i < p; i += n) {
        for (int j = 0; j < (Symmetric ? i + 1 : p); j += n) {
          tile<n, Symmetric>(left, right, to, p, std::min(i, p - n), std::min(j, p - n));
        }
      }
    });
  }
}

}  // namespace

template <int W>
void multiply(const Matrices<W>& a, const Matrices<W>& b, Matrices<W>& out) {
  product<false>(a, b, out);
}

template <int W>
void multiply_symmetric(const Matrices<W>& a, const Matrices<W>& b, Matrices<W>& out) {
  product<true>(a, b, out);
}

template <int W>
void multiply_lower(const Matrices<W>& a, const Matrices<W>& b, Matrices<W>& out) {
  if constexpr (W == 1) {
    Matrices<1> transposed = b;
    transposed.transpose();
    multiply(a, transposed, out);
  } else {
    const Lanes<W>*left = a.data(), *right = b.data();
    Lanes<W>* __restrict to = out.data();
    with_size<W>(a.p(), [&](auto p) {
      for (int i = 0; i < p; ++i) {
        for (int k = 0; k <= i; ++k) {
          const Lanes<W> multiple = left[i * p + k];
          for (int j = 0; j < k; ++j) to[i * p + j] += multiple * right[k * p + j];
          to[i * p + k] = multiple * right[k * p + k];
        }
      }
    });
  }
}

#define SPD_INSTANTIATE(W)                                                            \
  template void multiply_lower(const Matrices<W>&, const Matrices<W>&, Matrices<W>&); \
  template void multiply(const Matrices<W>&, const Matrices<W>&, Matrices<W>&);       \
  template void multiply_symmetric(const Matrices<W>&, const Matrices<W>&, Matrices<W>&);
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)
#undef SPD_INSTANTIATE

}  // namespace spd
