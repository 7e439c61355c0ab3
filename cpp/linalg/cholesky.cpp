#include "linalg/cholesky.h"

#include "linalg/eigen.h"

namespace spd {

template <int W>
void Cholesky<W>::factor(const Matrices<W>& matrix) {
  scale = binade(matrix.largest_diagonal());
  const Lanes<W> factor = binade_inverse(scale);
  if constexpr (W == 1) {
    trace_ = 0.0;
    for (int i = 0; i < matrix.p(); ++i) trace_ += factor * matrix(i, i);
    eigen::cholesky(matrix, factor[0], lower, whitener);
    inverse_trace_ = whitener.inner(whitener);
  } else {
    const Lanes<W>* __restrict a = matrix.data();
    Lanes<W>* __restrict l = lower.data(), * __restrict w = whitener.data();
    with_size<W>(matrix.p(), [&](auto p) {
      Lanes<W> trace = 0.0, inverse_trace = 0.0;
      for (int j = 0; j < p; ++j) {
        const auto remainder = [&](int i) {
          Lanes<W> even = factor * a[i * p + j], odd = 0.0;
          for (int k = 0; k + 1 < j; k += 2) {
            even -= l[i * p + k] * l[j * p + k];
            odd -= l[i * p + k + 1] * l[j * p + k + 1];
          }
          if (j % 2) even -= l[i * p + j - 1] * l[j * p + j - 1];
          return j < 2 ? even : even + odd;
        };
        trace += factor * a[j * p + j];
        l[j * p + j] = sqrt(remainder(j));
        const Lanes<W> pivot = 1.0 / l[j * p + j];
        for (int i = j + 1; i < p; ++i) l[i * p + j] = remainder(i) * pivot;

        for (int k = 0; k < j; ++k) {  // Row j of L⁻¹, from the rows above it.
          const Lanes<W> multiple = -l[j * p + k] * pivot;
          for (int c = 0; c < k; ++c) w[j * p + c] += multiple * w[k * p + c];
          w[j * p + k] = multiple * w[k * p + k];
        }
        w[j * p + j] = pivot;
        for (int c = 0; c <= j; ++c) inverse_trace += w[j * p + c] * w[j * p + c];
      }
      trace_ = trace;
      inverse_trace_ = inverse_trace;
    });
  }
}

template <int W>
void Cholesky<W>::invert(Matrices<W>& out) {
  const Lanes<W> factor = binade_inverse(scale);
  if constexpr (W == kBlock) {
    const Lanes<W>* __restrict w = whitener.data();
    Lanes<W>* __restrict to = out.data();
    with_size<W>(out.p(), [&](auto p) {
      for (int i = 0; i < p; ++i) {
        for (int j = 0; j <= i; ++j) {
          Lanes<W> sum = w[i * p + i] * w[i * p + j];
          for (int k = i + 1; k < p; ++k) sum += w[k * p + i] * w[k * p + j];
          to[i * p + j] = to[j * p + i] = sum * factor;
        }
      }
    });
  } else {
    whitener.transpose();
    multiply_symmetric(whitener, whitener, out);
    whitener.transpose();
    out *= factor;
  }
}

#define SPD_INSTANTIATE(W) template class Cholesky<W>;
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)
#undef SPD_INSTANTIATE

}  // namespace spd
