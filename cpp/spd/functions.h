// Functions of stacks of matrices: f(A) = V diag(f(λ)) Vᵀ.
//
// `out` is a C-ordered stack with an item for each input item. Results are symmetric to the last
// bit. Input is checked as it is read, and a result that float64 cannot hold is refused.
#pragma once

#include <functional>

#include "core/array.h"

namespace spd {

// A caller's function, applied in place to many numbers at once, on the calling thread.
using ScalarFunction = std::function<void(std::span<double>)>;

// Given a `copy`, it writes the symmetric part of each matrix there.
void require_definite(const Array& matrices, Execution& execution, double* copy = nullptr);
// For each matrix, whether require_definite() would accept it.
void find_definite(const Array& matrices, bool* out, Execution& execution);

void logarithms(const Array& definite, double* out, Execution& execution);
void exponentials(const Array& symmetric, double* out, Execution& execution);
void powers(const Array& definite, double t, double* out, Execution& execution);

// `out` may be the memory that `matrices` views.
void map_eigenvalues(const Array& matrices, bool definite, const ScalarFunction& function,
                     double* out, Execution& execution);

// Eigenvalues, ascending, and eigenvectors in columns.
void eigenpairs(const Array& definite, double* values, double* vectors, Execution& execution);

// out = B^(±1/2) P B^(±1/2), with the minus sign if `remove`. `out` may be the memory of P.
void rebase(const Array& matrices, const Array& baselines, bool remove, double* out,
            Execution& execution);

}  // namespace spd
