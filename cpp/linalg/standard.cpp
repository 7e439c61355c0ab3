#include "linalg/standard.h"

#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "linalg/eigen_view.h"

namespace spd {

void decompose_with_eigen(const Matrices<1>& matrix, Spectrum<1>& spectrum) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(as_eigen(matrix));
  if (solver.info() != Eigen::Success) throw std::runtime_error("the eigensolver did not converge");
  std::copy_n(solver.eigenvalues().data(), matrix.p(), spectrum.values.begin());
  as_eigen(spectrum.vectors) = solver.eigenvectors();
}

}  // namespace spd
