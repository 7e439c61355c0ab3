#include "spd/relative_eigenvalues.h"

#include "linalg/graded.h"

namespace spd {
namespace {

constexpr double kTrustedCondition = 1e6;

}  // namespace

template <int W>
void RelativeEigenvalues<W>::compare(const Matrices<W>& matrix, const Matrices<W>& reference,
                                     const Matrices<W>& whitener, const Lanes<W>& scale,
                                     bool with_vectors) {
  // If G is far smaller than H, G - H would lose it. It is then scaled, and the logs moved back.
  const Lanes<W> own = binade(matrix.largest_diagonal());
  const Mask<W> alike = (own <= 4.0 * scale) & (scale <= 4.0 * own);
  const Lanes<W> own_factor = binade_inverse(select(alike, scale, own));
  const Lanes<W> factor = binade_inverse(scale);
  const Lanes<W>*g = matrix.data(), *h = reference.data();
  Lanes<W>* __restrict difference = difference_.data();
  for (Index k = 0, size = matrix.size(); k < size; ++k) {
    difference[k] = g[k] * own_factor - h[k] * factor;
  }
  congruence(whitener, difference_, scratch_);
  logs.decompose(difference_, with_vectors);
  const Mask<W> trusted =
      (1.0 + logs.smallest()) * kTrustedCondition > max(1.0 + logs.largest(), 1.0);
  for (Lanes<W>& value : logs.values) value = log1p(value);

  if (!all(trusted)) {
    Cholesky<W> root(matrix.p());
    root.factor(matrix);
    root.lower.transpose();
    multiply(root.lower, whitener, scratch_);
    decompose_gram(scratch_, ~trusted, with_vectors, logs);
    for (Lanes<W>& value : logs.values) {  // Adding 0 · value keeps a NaN from a singular G.
      value = select(trusted, value, log(value * (own * own_factor)) + 0.0 * value);
    }
  }
  if (all(alike)) return;
  const Lanes<W> offset = log(factor * binade_inverse(own_factor));
  for (Lanes<W>& value : logs.values) value += offset;
}

template <int W>
Lanes<W> RelativeEigenvalues<W>::squared_distance(const Matrices<W>& matrix,
                                                  const Matrices<W>& reference,
                                                  const Cholesky<W>& cholesky) {
  compare(matrix, reference, cholesky.whitener, cholesky.scale, false);
  Lanes<W> sum = 0.0;
  for (const Lanes<W>& value : logs.values) sum += value * value;
  return sum;
}

#define SPD_INSTANTIATE(W) template class RelativeEigenvalues<W>;
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)
#undef SPD_INSTANTIATE

}  // namespace spd
