#include "spd/reader.h"

namespace spd {
namespace {

// Eight units in the last place of float32, since matrices are often computed in it.
constexpr double kSymmetryTolerance = 1e-6;

template <int W>
Mask<W> within_limit(const Spectrum<W>& spectrum) {
  return spectrum.smallest() * condition_limit(spectrum.vectors.p()) > spectrum.largest();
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
void Reader<W>::load(Index start, bool is_covariance) {
  Lanes<W>* __restrict a = matrix.data();
  source_.load(start, a);
  // An entry of a positive-definite matrix is measured against its two diagonal entries, so that a
  // large block cannot hide an error in a small one.
  const Lanes<W> overall = is_covariance ? 0.0 : matrix.largest_magnitude();
  const auto mirrors = [&](auto p, int i, int j) {
    const Lanes<W> size = max(max(abs(a[i * p + i]), abs(a[j * p + j])), overall);
    return abs(a[i * p + j] - a[j * p + i]) <= kSymmetryTolerance * size;
  };
  with_size<W>(matrix.p(), [&](auto p) {
    Mask<W> sound = is_finite(overall);
    for (int i = 0; i < p; ++i) {
      sound &= is_finite(a[i * p + i]);
      for (int j = 0; j < i; ++j) sound &= mirrors(p, i, j);
    }
    if (!all(sound)) [[unlikely]] {
      const int lane = first_lane(~sound);
      source_.require_finite(start + lane);
      for (int i = 0; i < p; ++i) {
        for (int j = i + 1; j < p; ++j) {
          if (mirrors(p, i, j)[lane]) continue;
          source_.refuse(start + lane,
                         "is not symmetric: entry (" + std::to_string(i) + ", " +
                             std::to_string(j) + ") is " + show(a[i * p + j][lane]) +
                             " and its mirror image is " + show(a[j * p + i][lane]) +
                             "; if that is only rounding, average the matrix with its transpose");
        }
      }
    }
    for (int i = 1; i < p; ++i) {
      for (int j = 0; j < i; ++j) {
        a[i * p + j] = a[j * p + i] = a[i * p + j] + 0.5 * (a[j * p + i] - a[i * p + j]);
      }
    }
  });
}

template <int W>
void Reader<W>::definite(Index start, Spectrum<W>& spectrum) {
  load(start, true);
  spectrum.decompose(matrix);
  const Mask<W> accepted = within_limit(spectrum);
  if (!all(accepted)) refuse_indefinite(start, accepted);
}

template <int W>
void Reader<W>::definite(Index start, Cholesky<W>& cholesky) {
  load(start, true);
  cholesky.factor(matrix);
  const Mask<W> accepted = is_definite(matrix, cholesky);
  if (!all(accepted)) refuse_indefinite(start, accepted);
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
