// Jacobi's methods, for small eigenvalues that the usual solvers would lose beside the large ones.
//
// A matrix D C D with D diagonal is called graded: it is a covariance of variables in different
// units. Rotations find each of its eigenvalues to a relative error that depends on the condition
// of C alone (Demmel and Veselić 1992). Lanes that are not `wanted` keep the spectrum that they
// had.
#pragma once

#include "linalg/spectrum.h"

namespace spd {

// Two-sided rotations, for a symmetric matrix.
template <int W>
void decompose_graded(const Matrices<W>& matrix, const Mask<W>& wanted, bool with_vectors,
                      Spectrum<W>& spectrum);

// One-sided rotations, which find the spectrum of AᵀA without forming it and squaring its errors.
// Without vectors, close eigenvalues are separated only as far as a sum over the spectrum needs.
// Destroys A. Precondition: A is not singular, and fourth powers of its entries stay in range.
template <int W>
void decompose_gram(Matrices<W>& a, const Mask<W>& wanted, bool with_vectors,
                    Spectrum<W>& spectrum);

}  // namespace spd
