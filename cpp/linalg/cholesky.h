// A = scale · L Lᵀ, with L⁻¹ beside it. The scale is a power of two that brings A near 1.
//
// Several times cheaper than an eigendecomposition, and enough for inverses, whitening and for
// proving that a matrix is well inside the positive-definite cone.
#pragma once

#include "linalg/matrices.h"

namespace spd {

template <int W>
class Cholesky {
 public:
  explicit Cholesky(int p) : lower(p), whitener(p) {}

  // A lane that is not positive definite gets NaN or infinities.
  void factor(const Matrices<W>& matrix);

  // out = A⁻¹.
  void invert(Matrices<W>& out);

  // tr(A) tr(A⁻¹): at least the condition number and at most p² times it, or NaN.
  Lanes<W> condition_bound() const { return trace_ * inverse_trace_; }

  // Bounds on the eigenvalues, each within a factor p.
  Lanes<W> smallest_bound() const { return scale / inverse_trace_; }
  Lanes<W> largest_bound() const { return scale * trace_; }

  Lanes<W> scale = 1.0;
  Matrices<W> lower, whitener;  // L and L⁻¹.

 private:
  Lanes<W> trace_ = 0.0, inverse_trace_ = 0.0;  // Of A / scale and of its inverse.
};

}  // namespace spd
