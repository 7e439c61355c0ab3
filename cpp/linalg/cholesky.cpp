#include "linalg/cholesky.h"

namespace spd {
namespace {

// value - Σ row[k] strip[k] over [begin, end): forward substitution on kBlock right-hand sides.
SPD_INLINE Block substitute(Block value, const double* row, const Block* strip, int begin,
                            int end) {
  Block odd = 0.0;
  for (; begin + 1 < end; begin += 2) {
    value -= row[begin] * strip[begin];
    odd -= row[begin + 1] * strip[begin + 1];
  }
  if (begin < end) value -= row[begin] * strip[begin];
  return value + odd;
}

// For one matrix the lanes are rows of L, and then columns of L⁻¹. Returns ‖L⁻¹‖².
double factor_in_strips(const double* a, Index p, double factor, double* l, double* w) {
  std::vector<Block> strip(p);
  std::vector<double> pivots(p);
  for (int first = 0; first < p; first += kBlock) {
    checkpoint_if_large(p);
    const int rows = filled(kBlock, first, p);
    load_records(a + first * p, p, rows, strip.data());
    for (int j = 0; j < first + rows; ++j) {
      const Block rest = substitute(factor * strip[j], l + j * p, strip.data(), 0, j);
      if (j >= first) pivots[j] = 1 / (l[j * p + j] = std::sqrt(rest[j - first]));
      strip[j] = rest * pivots[j];
      for (int r = std::max(0, j + 1 - first); r < rows; ++r) l[(first + r) * p + j] = strip[j][r];
    }
  }
  Block squares = 0.0;
  for (int first = 0; first < p; first += kBlock) {
    checkpoint_if_large(p);
    Block columns;
    for (int lane = 0; lane < kBlock; ++lane) columns[lane] = first + lane;
    for (int j = first; j < p; ++j) {
      const Block unit = keep(columns == j, Block(1.0));
      strip[j] = substitute(unit, l + j * p, strip.data(), first, j) * pivots[j];
      squares += strip[j] * strip[j];
      std::copy_n(strip[j].data(), filled(kBlock, first, p), w + j * p + first);
    }
  }
  return lane_sum(squares);
}

}  // namespace

template <int W>
void Cholesky<W>::factor(const Matrices<W>& matrix) {
  scale = binade(matrix.largest_diagonal());
  const Lanes<W> factor = binade_inverse(scale);
  if constexpr (W == 1) {
    trace_ = 0.0;
    for (int i = 0; i < matrix.p(); ++i) trace_ += factor * matrix(i, i);
    inverse_trace_ = factor_in_strips(matrix.data()->data(), matrix.p(), factor[0],
                                      lower.data()->data(), whitener.data()->data());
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

}  // namespace spd
