// Matrices<1> is an ordinary row-major matrix, which Eigen can work on in place.
#pragma once

#include <Eigen/Core>

#include "linalg/matrices.h"

namespace spd {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<RowMajorMatrix> as_eigen(Matrices<1>& a) {
  return {a.data()->data(), a.p(), a.p()};
}

inline Eigen::Map<const RowMajorMatrix> as_eigen(const Matrices<1>& a) {
  return {a.data()->data(), a.p(), a.p()};
}

}  // namespace spd
