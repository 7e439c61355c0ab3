#include "spd/pencil.h"

#include <Eigen/Cholesky>
#include <Eigen/SVD>

#include "linalg/eigen_view.h"
#include "runtime/parallel.h"

namespace spd {
namespace {

constexpr double kTrustedCondition = 1e6;

}  // namespace

template <int W>
void Pencil<W>::compare(const Matrices<W>& matrix, const Matrices<W>& reference,
                        const Matrices<W>& whitener, const Lanes<W>& scale, bool with_vectors) {
  const int p = matrix.p();
  const Lanes<W> own = binade(matrix.largest_diagonal());
  const Mask<W> alike = (own <= 4.0 * scale) & (scale <= 4.0 * own);
  const Lanes<W> own_factor = binade_inverse(select(alike, scale, own));
  const Lanes<W> factor = binade_inverse(scale);
  for (Index k = 0; k < matrix.size(); ++k) {
    difference_.data()[k] = matrix.data()[k] * own_factor - reference.data()[k] * factor;
  }
  congruence(whitener, difference_, scratch_);
  logs.decompose(difference_, with_vectors);
  const Mask<W> trusted =
      (1.0 + logs.smallest()) * kTrustedCondition > max(1.0 + logs.largest(), 1.0);
  for (Lanes<W>& value : logs.values) value = log1p(value);

  for (int lane = 0; lane < W && !all(trusted); ++lane) {
    if (trusted[lane]) continue;
    checkpoint();
    const Eigen::LLT<RowMajorMatrix> root(lane_matrix(matrix, lane) * own_factor[lane]);
    const RowMajorMatrix product = lane_matrix(whitener, lane) * RowMajorMatrix(root.matrixL());
    const Eigen::JacobiSVD<RowMajorMatrix, Eigen::NoQRPreconditioner> svd(
        product, with_vectors ? Eigen::ComputeFullU : 0);
    for (int k = 0; k < p; ++k) {
      logs.values[k][lane] = 2 * std::log(svd.singularValues()[k]);
      for (int i = 0; with_vectors && i < p; ++i) logs.vectors(i, k)[lane] = svd.matrixU()(i, k);
    }
  }
  if (all(alike)) return;
  const Lanes<W> offset = log_binade_ratio(factor, own_factor);
  for (Lanes<W>& value : logs.values) value += offset;
}

template <int W>
Lanes<W> Pencil<W>::squared_distance(const Matrices<W>& matrix, const Matrices<W>& reference,
                                     const Cholesky<W>& cholesky) {
  compare(matrix, reference, cholesky.whitener, cholesky.scale, false);
  Lanes<W> sum = 0.0;
  for (const Lanes<W>& value : logs.values) sum += value * value;
  return sum;
}

#define SPD_INSTANTIATE(W) template class Pencil<W>;
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)

}  // namespace spd
