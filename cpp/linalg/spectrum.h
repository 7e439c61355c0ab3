// The eigendecomposition A = V diag(values) Vᵀ of symmetric matrices, and functions of them.
//
// Every width meets the same standard, that of Eigen's SelfAdjointEigenSolver: the result is exact
// for a matrix within a few ε‖A‖ of A. The eigenvalues come in no particular order.
#pragma once

#include <type_traits>
#include <vector>

#include "linalg/batched/householder.h"
#include "linalg/batched/ql.h"
#include "linalg/matrices.h"

namespace spd {

template <int W>
class Spectrum {
 public:
  explicit Spectrum(int p) : values(p, Lanes<W>(0.0)), vectors(p), scratch_(p) {}

  // Precondition: `matrix` is finite and symmetric. Any scale will do.
  void decompose(const Matrices<W>& matrix, bool with_vectors = true);

  // Puts the values in ascending order, and their vectors with them.
  void sort();

  // out = V diag(values) Vᵀ, for values that the caller has replaced.
  void compose(Matrices<W>& out);

  // out = V diag(function(values)) Vᵀ.
  template <class Function>
  void compose(Matrices<W>& out, Function&& function) {
    for (Lanes<W>& value : values) value = function(value);
    compose(out);
  }

  Lanes<W> smallest() const {
    Lanes<W> result = values[0];
    for (const Lanes<W>& value : values) result = min(result, value);
    return result;
  }

  Lanes<W> largest() const {
    Lanes<W> result = values[0];
    for (const Lanes<W>& value : values) result = max(result, value);
    return result;
  }

  // Whether every value is a positive number with all its digits.
  Mask<W> is_representable() const {
    Mask<W> result = ~std::uint64_t{0};
    for (const Lanes<W>& value : values) result &= (value >= kSmallest) & (value <= kLargest);
    return result;
  }

  std::vector<Lanes<W>> values;
  Matrices<W> vectors;  // In columns.

 private:
  struct Unrolled {};
  struct Tridiagonal {
    Householder<W> householder;
    Ql<W> ql;
    std::vector<Wide> entries;
    std::vector<Block> strip;
  };

  Matrices<W> scratch_;
  std::conditional_t<W == kBlock, Unrolled, Tridiagonal> solver_;
};

}  // namespace spd
