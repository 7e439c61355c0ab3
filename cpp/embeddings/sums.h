// Sums over a Gram matrix, for functions f = Σ aᵢ k(·, xᵢ) in the kernel's Hilbert space.
//
// The larger set of points goes in the lanes and is shared among the threads, and a sample against
// itself costs half.
#pragma once

#include "embeddings/gram.h"

namespace spd::embeddings {

struct Expansion {
  Points points;
  const double* coefficients;
};

// out[i * y.count + j] = k(xᵢ, yⱼ)
void gram_matrix(const Kernel& kernel, Points x, Points y, double* out, Execution& execution);

// The same for a sample against itself, symmetric to the last bit.
void gram_matrix(const Kernel& kernel, Points x, double* out, Execution& execution);

// The pairs i < j alone: out[j (j − 1) / 2 + i] = k(xᵢ, xⱼ)
void gram_triangle(const Kernel& kernel, Points x, double* out, Execution& execution);

// out[j] = f(queries[j])
void evaluate(const Kernel& kernel, Expansion f, Points queries, double* out, Execution& execution);

// ⟨f, g⟩ = Σᵢⱼ aᵢ bⱼ k(xᵢ, yⱼ)
double inner_product(const Kernel& kernel, Expansion f, Expansion g, Execution& execution);

// ‖f‖², the terms of it with i ≠ j, and Σ aᵢ k(xᵢ, xᵢ). A total that is within rounding of zero is
// zero, so that equal functions are at distance 0.
struct SquaredNorm {
  double total, off_diagonal, trace;
};
SquaredNorm squared_norm(const Kernel& kernel, Expansion f, Execution& execution);

// ‖f‖², ‖g‖² and ⟨f, g⟩ at once.
struct Comparison {
  SquaredNorm first, second;
  double inner;
};
Comparison compare(const Kernel& kernel, Expansion f, Expansion g, Execution& execution);

}  // namespace spd::embeddings
