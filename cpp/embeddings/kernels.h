// The kernels: a function of the distance between two points, or of their dot product.
//
// Values below 1e-307 are zero. Preconditions: σ² and 1/σ² are finite, and the parameters make the
// kernel positive definite.
#pragma once

#include "embeddings/gram.h"

namespace spd::embeddings {

// exp(−‖x − y‖₂² / 2σ²)
std::unique_ptr<Kernel> gaussian_kernel(double sigma);
// exp(−‖x − y‖₁ / σ)
std::unique_ptr<Kernel> laplace_kernel(double sigma);
// The Matérn kernel of ν = order + ½: exp(−s) times a polynomial in s = √(2ν) ‖x − y‖₂ / σ.
std::unique_ptr<Kernel> matern_kernel(double sigma, int order);
// (scale x·y + offset)^degree
std::unique_ptr<Kernel> polynomial_kernel(int degree, double offset, double scale);

// Not kernels, but tiled like them: ‖x − y‖₁ and ‖x − y‖₂², for the median distance.
std::unique_ptr<Kernel> manhattan_distance();
std::unique_ptr<Kernel> squared_distance();

// A caller's kernel, which writes k(rows[i], columns[j]) to values[i * columns.count + j].
using BlockFunction = std::function<void(Points rows, Points columns, double* values)>;
std::unique_ptr<Kernel> callback_kernel(BlockFunction function);

}  // namespace spd::embeddings
