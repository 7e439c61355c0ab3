#include "spd/reader.h"

namespace spd {
namespace {

// Eight units in the last place of float32, since matrices are often computed in it.
constexpr double kSymmetryTolerance = 1e-6;

template <int W>
Mask<W> within_limit(const Spectrum<W>& spectrum) {
  return spectrum.smallest() * condition_limit(spectrum.vectors.p()) > spectrum.largest();
}

// An entry of a positive-definite matrix is measured against its two diagonal entries, so that a
// large block cannot hide an error in a small one; there `overall` is zero.
template <int W>
SPD_INLINE Mask<W> mirrors(const Lanes<W>* a, Index p, Index i, Index j, const Lanes<W>& overall) {
  const Lanes<W> size = max(max(abs(a[i * p + i]), abs(a[j * p + j])), overall);
  return abs(a[i * p + j] - a[j * p + i]) <= kSymmetryTolerance * size;
}

}  // namespace

template <int W>
Mask<W> is_definite(const Matrices<W>& matrix, const Cholesky<W>& cholesky) {
  const Lanes<W> bound = cholesky.condition_bound();
  const Mask<W> proven = bound < 0.5 * condition_limit(matrix.p());
  if (all(proven)) return proven;
  Spectrum<W> spectrum(matrix.p());
  spectrum.decompose(matrix, false);
  return proven | (within_limit(spectrum) & is_finite(bound));
}

template <int W>
template <typename Reader<W>::Kind kind>
void Reader<W>::load(Index start) {
  Lanes<W>* __restrict a = matrix.data();
  source_.load(start, a);
  with_size<W>(matrix.p(), [&](auto p) {
    // Most input is finite and symmetric to the last bit, which this sum shows at little cost.
    Lanes<W> flaws = 0.0;
    for (Index i = 0; i < p; ++i) {
      checkpoint_if_large(p);
      Lanes<W> row = a[i * p + i] * 0.0;
      for (Index j = 0; j < i; ++j) row += abs(a[i * p + j] - a[j * p + i]);
      flaws += row;
    }
    if (all(flaws == 0.0)) return;

    const Lanes<W> overall = kind == Kind::kDefinite ? 0.0 : matrix.largest_magnitude();
    Mask<W> sound = is_finite(overall);
    for (Index i = 0; i < p; ++i) {
      checkpoint_if_large(p);
      sound &= is_finite(a[i * p + i]);
      for (Index j = 0; j < i; ++j) sound &= mirrors(a, p, i, j, overall);
    }
    if (kind == Kind::kSymmetricOrBlank && !all(sound)) {
      for (Index k = 0; k < matrix.size(); ++k) sound |= ~is_finite(a[k]);
    }
    if (!all(sound)) refuse_asymmetric(start, first_lane(~sound), overall[first_lane(~sound)]);
    for (Index i = 1; kind != Kind::kSymmetricOrBlank && i < p; ++i) {
      checkpoint_if_large(p);
      for (Index j = 0; j < i; ++j) {
        a[i * p + j] = a[j * p + i] = a[i * p + j] + 0.5 * (a[j * p + i] - a[i * p + j]);
      }
    }
  });
}

template <int W>
void Reader<W>::symmetric(Index start) {
  load<Kind::kSymmetric>(start);
}

template <int W>
void Reader<W>::unchanged(Index start) {
  load<Kind::kSymmetricOrBlank>(start);
}

template <int W>
void Reader<W>::definite(Index start, Spectrum<W>& spectrum, bool with_vectors) {
  load<Kind::kDefinite>(start);
  spectrum.decompose(matrix, with_vectors);
  const Mask<W> accepted = within_limit(spectrum);
  if (!all(accepted)) refuse_indefinite(start, accepted);
}

template <int W>
void Reader<W>::definite(Index start, Cholesky<W>& cholesky) {
  load<Kind::kDefinite>(start);
  cholesky.factor(matrix);
  const Mask<W> accepted = is_definite(matrix, cholesky);
  if (!all(accepted)) refuse_indefinite(start, accepted);
}

template <int W>
void Reader<W>::refuse_asymmetric(Index start, int lane, double overall) const {
  source_.require_finite(start + lane);
  int i = 0, j = 0;
  while (mirrors<W>(matrix.data(), matrix.p(), i, j, overall)[lane]) {
    if (++j == matrix.p()) j = ++i;
  }
  source_.refuse(start + lane,
                 "is not symmetric: entry (" + std::to_string(i) + ", " + std::to_string(j) +
                     ") is " + show(matrix(i, j)[lane]) + " and its mirror image is " +
                     show(matrix(j, i)[lane]) +
                     "; if that is only rounding, average the matrix with its transpose");
}

template <int W>
void Reader<W>::refuse_indefinite(Index start, const Mask<W>& accepted) const {
  const int lane = first_lane(~accepted);
  Spectrum<W> spectrum(matrix.p());
  spectrum.decompose(matrix, false);
  require_range(accepted | is_finite(spectrum.largest()), source_, start, "an eigenvalue");
  source_.refuse(start + lane,
                 "is not positive definite to working precision: its eigenvalues run from " +
                     show(spectrum.smallest()[lane]) + " to " + show(spectrum.largest()[lane]) +
                     ", and the least must exceed " + show(1 / condition_limit(matrix.p())) +
                     " times the greatest; if it is a singular estimate, apply shrinkage (add a "
                     "small multiple of the identity)");
}

#define SPD_INSTANTIATE(W)  \
  template class Reader<W>; \
  template Mask<W> is_definite(const Matrices<W>&, const Cholesky<W>&);
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)

}  // namespace spd
