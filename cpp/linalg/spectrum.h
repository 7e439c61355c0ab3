// The eigendecomposition A = V diag(values) Vᵀ of symmetric matrices, and functions of them.
//
// One matrix goes to Eigen's SelfAdjointEigenSolver, and batches to solvers on lanes that meet the
// same standard: the result is exact for a matrix within a few ε‖A‖ of A. That would lose the small
// eigenvalues of a graded matrix, which goes to graded.h. The values come in no particular order.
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

  // The same for a matrix that is to be exponentiated, and may stand for a graded one.
  void decompose_logarithm(const Matrices<W>& matrix);

  // After decompose(): solves these lanes again as graded matrices, unless they already were.
  void refine(const Matrices<W>& matrix, const Mask<W>& lanes, bool with_vectors);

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
  struct Stateless {};
  struct Tridiagonal {
    Householder householder;
    Ql ql;
    std::vector<Wide> coupling;
    std::vector<StripColumn> strip;
  };

  void solve(const Matrices<W>& matrix, bool with_vectors);

  Matrices<W> scratch_;
  Mask<W> refined_ = 0;
  std::conditional_t<W == kRegister, Tridiagonal, Stateless> solver_;
};

}  // namespace spd
