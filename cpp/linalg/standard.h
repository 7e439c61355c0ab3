// Eigen's SelfAdjointEigenSolver: the standard that the faster solvers are tested against.
#pragma once

#include "linalg/spectrum.h"

namespace spd {

// The values come in ascending order. This cannot be interrupted.
void decompose_with_eigen(const Matrices<1>& matrix, Spectrum<1>& spectrum);

}  // namespace spd
