#include "spd/reader.h"

namespace spd {
namespace {

template <int W>
Mask<W> is_in_range(const Matrices<W>& matrix) {
  return (matrix.smallest_diagonal() >= 1 / kInputRange) &
         (matrix.largest_diagonal() <= kInputRange);
}

// With its diagonal D scaled to 1, the eigenvalues of A exceed τ exactly when A - τD has a Cholesky
// factor. That second factorisation is spared where a bound on A's condition number settles it.
template <int W>
Mask<W> is_within(double limit, const Matrices<W>& matrix, const Mask<W>& proven) {
  if (all(proven)) return is_in_range(matrix);
  Matrices<W> shifted = matrix;
  for (int i = 0; i < matrix.p(); ++i) shifted(i, i) *= 1 - 1 / limit;
  Cholesky<W> cholesky(matrix.p());
  cholesky.factor(shifted);
  return is_in_range(matrix) & (proven | is_finite(cholesky.condition_bound()));
}

template <int W>
Mask<W> is_within(double limit, const Matrices<W>& matrix, const Cholesky<W>& cholesky) {
  const Lanes<W> bound = cholesky.condition_bound();
  return is_finite(bound) & is_within(limit, matrix, bound < 0.5 * limit);
}

std::string entry_name(int i, int j) {
  return "entry (" + std::to_string(i) + ", " + std::to_string(j) + ")";
}

}  // namespace

template <int W>
Mask<W> is_definite(const Matrices<W>& matrix, const Cholesky<W>& cholesky) {
  return is_within(condition_limit(matrix.p()), matrix, cholesky);
}

// An entry of a definite matrix is measured against its two diagonal entries, so that a variable in
// large units cannot hide an error in the others. Inverting a matrix of condition 1e5 in float32,
// or 1e10 in float64, leaves about as much asymmetry as is allowed.
template <int W>
SPD_INLINE Mask<W> Reader<W>::mirrors(int i, int j, bool definite, const Lanes<W>& largest) const {
  const Lanes<W> size = definite ? sqrt(abs(matrix(i, i) * matrix(j, j))) : largest;
  const Lanes<W> difference = matrix(i, j) - matrix(j, i);
  return is_finite(difference) & (abs(difference) <= (source_.is_float32() ? 1e-3 : 1e-6) * size);
}

template <int W>
bool Reader<W>::load(Index start) {
  Lanes<W>* __restrict a = matrix.data();
  source_.load(start, a);
  bool is_exact;
  with_size<W>(matrix.p(), [&](auto p) {
    Lanes<W> flaws = 0.0;  // Zero times a number is zero, unless it is not finite.
    for (Index i = 0; i < p; ++i) {
      Lanes<W> row = a[i * p + i] * 0.0;
      for (Index j = 0; j < i; ++j) row += abs(a[i * p + j] - a[j * p + i]);
      flaws += row;
    }
    is_exact = all(flaws == 0.0);
  });
  return is_exact;
}

template <int W>
Mask<W> Reader<W>::symmetrise(bool definite) {
  const Lanes<W> largest = definite ? 0.0 : matrix.largest_magnitude();
  Mask<W> close = ~std::uint64_t{0};
  for (int i = 0; i < matrix.p(); ++i) {
    close &= is_finite(matrix(i, i));
    for (int j = 0; j < i; ++j) close &= mirrors(i, j, definite, largest);
  }
  for (int i = 0; i < matrix.p(); ++i) {
    for (int j = 0; j < i; ++j) {
      const Lanes<W> middle = matrix(i, j) + 0.5 * (matrix(j, i) - matrix(i, j));
      matrix(i, j) = select(close, middle, matrix(i, j));
      matrix(j, i) = select(close, middle, matrix(j, i));
    }
  }
  return close;
}

template <int W>
void Reader<W>::require_symmetric(Index start, bool definite) {
  const Mask<W> sound = symmetrise(definite);
  if (all(sound)) return;
  const int lane = first_lane(~sound);
  source_.require_finite(start + lane);
  const Lanes<W> largest = matrix.largest_magnitude();
  for (int i = 0; i < matrix.p(); ++i) {
    for (int j = i + 1; j < matrix.p(); ++j) {
      if (mirrors(i, j, definite, largest)[lane]) continue;
      source_.refuse(start + lane,
                     "is not symmetric: " + entry_name(i, j) + " is " + show(matrix(i, j)[lane]) +
                         " and its mirror image is " + show(matrix(j, i)[lane]) +
                         "; if that is only rounding, average the matrix with its transpose");
    }
  }
}

template <int W>
void Reader<W>::symmetric(Index start) {
  if (!load(start)) require_symmetric(start, false);
}

template <int W>
void Reader<W>::definite(Index start, Spectrum<W>& spectrum, bool with_vectors) {
  if (!load(start)) require_symmetric(start, true);
  spectrum.decompose(matrix, with_vectors);
  const Lanes<W> smallest = spectrum.smallest(), largest = spectrum.largest();
  const Mask<W> proven = smallest * (0.5 * limit()) > largest;
  // The diagonal lies between the eigenvalues, so for most input they settle the range too.
  if (all(proven & (smallest > 2 / kInputRange) & (largest < 0.5 * kInputRange))) return;
  const Mask<W> accepted = is_within(limit(), matrix, proven);
  if (!all(accepted)) refuse_indefinite(start, first_lane(~accepted));
  spectrum.refine(matrix, smallest * condition_limit(matrix.p()) < largest, with_vectors);
  // The test above has shown this much, and rounding must not take an eigenvalue below it.
  const Lanes<W> floor = matrix.smallest_diagonal() * (0.5 / limit());
  for (Lanes<W>& value : spectrum.values) value = max(value, floor);
}

template <int W>
void Reader<W>::definite(Index start, Cholesky<W>& cholesky) {
  if (!load(start)) require_symmetric(start, true);
  cholesky.factor(matrix);
  const Mask<W> accepted = is_within(limit(), matrix, cholesky);
  if (!all(accepted)) refuse_indefinite(start, first_lane(~accepted));
}

template <int W>
Mask<W> Reader<W>::accepts(Index start, Cholesky<W>& cholesky) {
  const Mask<W> sound = load(start) ? ~std::uint64_t{0} : symmetrise(true);
  cholesky.factor(matrix);
  return sound & is_within(limit(), matrix, cholesky);
}

template <int W>
__attribute__((cold)) void Reader<W>::refuse_indefinite(Index start, int lane) const {
  const int p = matrix.p();
  Matrices<1> scaled(p);
  for (int i = 0; i < p; ++i) {
    const double own = matrix(i, i)[lane];
    const std::string found = entry_name(i, i) + " is " + show(own);
    if (own > 0 && (own < 1 / kInputRange || own > kInputRange)) {
      source_.refuse(start + lane, "is out of range: " + found + ", and the diagonal must lie " +
                                       "between " + show(1 / kInputRange) + " and " +
                                       show(kInputRange) + "; change its units");
    }
    if (own <= 0) source_.refuse(start + lane, "is not positive definite: " + found);
    for (int j = 0; j <= i; ++j) {
      scaled.set_symmetric(i, j, matrix(i, j)[lane] / std::sqrt(own * matrix(j, j)[lane]));
    }
  }
  Spectrum<1> spectrum(p);
  spectrum.decompose(scaled, false);
  source_.refuse(start + lane,
                 std::string("is not positive definite to the precision of ") +
                     (source_.is_float32() ? "float32" : "float64") +
                     ": with its diagonal scaled to 1, its least eigenvalue is " +
                     show(spectrum.smallest()[0]) + ", and must exceed " + show(1 / limit()) +
                     ". If it is an estimate from too few observations, such as an outer product, "
                     "average more observations first; if its variables are linearly dependent, "
                     "project them on the subspace that they span");
}

#define SPD_INSTANTIATE(W)  \
  template class Reader<W>; \
  template Mask<W> is_definite(const Matrices<W>&, const Cholesky<W>&);
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)
#undef SPD_INSTANTIATE

}  // namespace spd
