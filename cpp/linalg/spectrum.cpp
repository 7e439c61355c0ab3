#include "linalg/spectrum.h"

#include "linalg/batched/jacobi.h"
#include "linalg/eigen.h"
#include "linalg/graded.h"

namespace spd {
namespace {

// A diagonal whose entries are further apart than this counts as graded. Jacobi's method costs
// little up to p = 3, but ten times the usual method or more on larger matrices.
double graded_ratio(int p) { return p <= kLargestUnrolled ? 1e3 : 1e6; }

}  // namespace

template <int W>
void Spectrum<W>::solve(const Matrices<W>& matrix, bool with_vectors) {
  if constexpr (W == 1) {
    eigen::decompose(matrix, values.data(), with_vectors ? &vectors : nullptr);
  } else {
    const int p = matrix.p();
    const Lanes<W> scale = binade(matrix.largest_magnitude()), factor = binade_inverse(scale);
    if constexpr (W == kBlock) {
      with_size<W>(p, [&](auto size) {
        (with_vectors ? Jacobi<size, true, W>::solve : Jacobi<size, false, W>::solve)(
            matrix.data(), factor, values.data(), vectors.data());
      });
    } else {
      auto& [householder, ql, coupling, strip] = solver_;
      coupling.resize(p);
      strip.resize(p);
      if (p > 32) checkpoint();
      householder.reduce(matrix, factor, values.data(), coupling.data());
      ql.diagonalise(p, values.data(), coupling.data(), with_vectors);
      for (int first = 0; with_vectors && first < p; first += kStripRows) {
        householder.form(first, strip.data());
        ql.apply(strip.data());
        for (int r = 0; r < filled(kStripRows, first, p); ++r) {
          for (int j = 0; j < p; ++j) vectors(first + r, j) = strip[j][r];
        }
      }
    }
    for (Lanes<W>& value : values) value *= scale;
  }
}

template <int W>
void Spectrum<W>::decompose(const Matrices<W>& matrix, bool with_vectors) {
  refined_ = 0;
  if constexpr (W == kBlock) return solve(matrix, with_vectors);  // It is Jacobi's method already.
  const Lanes<W> smallest = matrix.smallest_diagonal();
  const Mask<W> graded =
      (smallest > 0.0) & (smallest * graded_ratio(matrix.p()) < matrix.largest_diagonal());
  if (!all(graded)) solve(matrix, with_vectors);
  refine(matrix, graded, with_vectors);
}

template <int W>
void Spectrum<W>::decompose_logarithm(const Matrices<W>& matrix) {
  // The usual method moves exp(matrix) by ε√ratio in the Riemannian distance.
  const double widest = std::log(1e12);
  refined_ = 0;
  solve(matrix, true);
  refine(matrix, matrix.largest_diagonal() - matrix.smallest_diagonal() > widest, true);
}

template <int W>
void Spectrum<W>::refine(const Matrices<W>& matrix, const Mask<W>& lanes, bool with_vectors) {
  const Mask<W> wanted = lanes & ~refined_;
  if (any(wanted)) decompose_graded(matrix, wanted, with_vectors, *this);
  refined_ |= wanted;
}

template <int W>
void Spectrum<W>::sort() {
  const int p = vectors.p();
  for (int i = 0; i < p; ++i) {
    checkpoint_if_large(p);
    for (int j = i + 1; j < p; ++j) {
      const Mask<W> disordered = values[j] < values[i];
      if (!any(disordered)) continue;
      const auto exchange = [&](Lanes<W>& a, Lanes<W>& b) {
        const Lanes<W> first = select(disordered, b, a);
        b = select(disordered, a, b);
        a = first;
      };
      exchange(values[i], values[j]);
      for (int row = 0; row < p; ++row) exchange(vectors(row, i), vectors(row, j));
    }
  }
}

template <int W>
void Spectrum<W>::compose(Matrices<W>& out) {
  const Lanes<W>* __restrict from = vectors.data(), * __restrict factors = values.data();
  Lanes<W>* __restrict to = scratch_.data();
  with_size<W>(out.p(), [&](auto p) {
    for (int i = 0; i < p; ++i) {
      for (int k = 0; k < p; ++k) to[i * p + k] = from[i * p + k] * factors[k];
    }
  });
  multiply_symmetric(scratch_, vectors, out);
}

#define SPD_INSTANTIATE(W) template class Spectrum<W>;
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)
#undef SPD_INSTANTIATE

}  // namespace spd
