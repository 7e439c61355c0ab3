// Eigen's algorithms on one matrix. They serve single matrices, small batches and large p.
//
// Eigen is slow to compile, so they are instantiated in one file, behind these declarations.
#pragma once

#include "linalg/matrices.h"

namespace spd::eigen {

// SelfAdjointEigenSolver. `vectors` may be null.
void decompose(const Matrices<1>& symmetric, Lanes<1>* values, Matrices<1>* vectors);

// LLT: factor · matrix = L Lᵀ. If the matrix is not positive definite, L and L⁻¹ are NaN.
void cholesky(const Matrices<1>& matrix, double factor, Matrices<1>& lower, Matrices<1>& inverse);

// out = a bᵀ. If that is `symmetric`, its lower triangle is computed and mirrored.
void multiply(const Matrices<1>& a, const Matrices<1>& b, bool symmetric, Matrices<1>& out);

}  // namespace spd::eigen
