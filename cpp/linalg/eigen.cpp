#include "linalg/eigen.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <future>
#include <stdexcept>
#include <thread>

#include "linalg/eigen_view.h"

namespace spd::eigen {
namespace {

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

constexpr int kLargestUninterrupted = 512;  // Solved in about a tenth of a second.

// Eigen's solver cannot be stopped, and takes seconds on the largest matrices. Those get a thread
// that owns its data, so that Ctrl-C can leave it behind to finish alone.
Solver solve(Eigen::MatrixXd matrix, int options) {
  if (matrix.rows() <= kLargestUninterrupted) return Solver(matrix, options);
  std::packaged_task<Solver()> task(
      [matrix = std::move(matrix), options] { return Solver(matrix, options); });
  std::future<Solver> result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) checkpoint();
  return result.get();
}

}  // namespace

void decompose(const Matrices<1>& symmetric, Lanes<1>* values, Matrices<1>* vectors) {
  const auto matrix = as_eigen(symmetric);
  Eigen::Map<Eigen::VectorXd> eigenvalues(values->data(), symmetric.p());
  if (matrix.isDiagonal(0)) {  // The solver would round these, as it divides by the largest.
    eigenvalues = matrix.diagonal();
    if (vectors) as_eigen(*vectors).setIdentity();
    return;
  }
  const Solver solver =
      solve(matrix.transpose(), vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) throw std::runtime_error("the eigensolver did not converge");
  eigenvalues = solver.eigenvalues();
  if (vectors) as_eigen(*vectors) = solver.eigenvectors();
}

void cholesky(const Matrices<1>& matrix, double factor, Matrices<1>& lower, Matrices<1>& inverse) {
  const Eigen::LLT<Eigen::MatrixXd> llt(factor * as_eigen(matrix).transpose());
  if (llt.info() != Eigen::Success) {
    for (auto* result : {&lower, &inverse}) std::fill(result->begin(), result->end(), NAN);
    return;
  }
  checkpoint_if_large(matrix.p());
  as_eigen(lower) = llt.matrixL();
  // Read by columns, the memory of L⁻¹ holds the X with X Lᵀ = I.
  Eigen::Map<Eigen::MatrixXd> transposed(inverse.data()->data(), matrix.p(), matrix.p());
  llt.matrixU().solveInPlace<Eigen::OnTheRight>(transposed.setIdentity());
}

void multiply(const Matrices<1>& a, const Matrices<1>& b, bool symmetric, Matrices<1>& out) {
  // In panels, which skip most of a symmetric result's upper half and can be interrupted.
  const int p = a.p(), height = symmetric && p <= 256 ? 48 : 144;
  for (int first = 0; first < p; first += height) {
    checkpoint_if_large(p);
    const int rows = filled(height, first, p), columns = symmetric ? first + rows : p;
    as_eigen(out).block(first, 0, rows, columns).noalias() =
        as_eigen(a).middleRows(first, rows) * as_eigen(b).topRows(columns).transpose();
    for (int j = 0; symmetric && j < columns; ++j) {
      for (int i = std::max(first, j + 1); i < columns; ++i) out(j, i) = out(i, j);
    }
  }
}

}  // namespace spd::eigen
