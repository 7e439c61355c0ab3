#include "linalg/spectrum.h"

#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "linalg/eigen_view.h"
#include "linalg/jacobi.h"
#include "runtime/parallel.h"

namespace spd {

template <int W>
void Spectrum<W>::decompose(const Matrices<W>& matrix, bool with_vectors) {
  const Lanes<W> scale = binade(matrix.largest_magnitude()), factor = binade_inverse(scale);
  if constexpr (W == kBlock) {
    with_size<W>(matrix.p(), [&](auto p) {
      (with_vectors ? Jacobi<p, true, W>::solve : Jacobi<p, false, W>::solve)(
          matrix.data(), factor, values.data(), vectors.data());
    });
  } else if constexpr (W == kRegister) {
    if (matrix.p() > 32) checkpoint();
    for (int i = 0; i < matrix.p(); ++i) {
      for (int j = 0; j <= i; ++j) scratch_(i, j) = factor * matrix(i, j);
    }
    solver_.solve(scratch_, values.data(), with_vectors ? &vectors : nullptr);
  } else {
    checkpoint();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
        as_eigen(matrix) * factor[0],
        with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    if (solver.info() != Eigen::Success) {
      throw std::runtime_error("the eigensolver did not converge");
    }
    std::copy_n(solver.eigenvalues().data(), matrix.p(), values.begin());
    if (with_vectors) as_eigen(vectors) = solver.eigenvectors();
  }
  for (Lanes<W>& value : values) value *= scale;
}

template <int W>
void Spectrum<W>::sort() {
  const int p = vectors.p();
  for (int i = 0; i < p; ++i) {
    for (int j = i + 1; j < p; ++j) {
      const Mask<W> disordered = values[j] < values[i];
      if (W != kBlock && !any(disordered)) continue;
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
  with_size<W>(out.p(), [&](auto p) {
    for (int i = 0; i < p; ++i) {
      for (int k = 0; k < p; ++k) scratch_(i, k) = vectors(i, k) * values[k];
    }
  });
  multiply_symmetric(scratch_, vectors, out);
}

#define SPD_INSTANTIATE(W) template class Spectrum<W>;
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)

}  // namespace spd
