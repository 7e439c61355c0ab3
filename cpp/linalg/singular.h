// Singular values by one-sided Jacobi rotations across lanes (Golub and Van Loan, section 8.6).
//
// They are the roots of the eigenvalues of AᵀA, found without forming it and squaring its errors.
#pragma once

#include "linalg/spectrum.h"

namespace spd {

// In the `wanted` lanes, gives `spectrum` the eigenvalues of AᵀA, and its eigenvectors if asked.
// Without them, close eigenvalues are separated only as far as a sum over the spectrum needs.
// Destroys A. Precondition: A is not singular, and fourth powers of its entries stay in range.
template <int W>
void decompose_gram(Matrices<W>& a, const Mask<W>& wanted, bool with_vectors,
                    Spectrum<W>& spectrum);

}  // namespace spd
