// The kernels: a function of the distance between two points, or of their dot product.
//
// Distances keep their digits far from the origin and between near neighbours, and σ may have any
// size. Values below 1e-307 are zero. Precondition: the parameters make the kernel positive
// definite.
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

// Not kernels, but tiled like them: ‖x − y‖₁ or ‖x − y‖₂² between the points times 2^exponent.
std::unique_ptr<Kernel> separations(bool manhattan, int exponent);

// A caller's kernel, which writes k(rows[i], columns[j]) to values[i * columns.count + j].
using BlockFunction = std::function<void(Points rows, Points columns, double* values)>;
std::unique_ptr<Kernel> external_kernel(BlockFunction function);

}  // namespace spd::embeddings
