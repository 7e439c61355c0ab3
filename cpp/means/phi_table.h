// The first stage of every mean φ⁻¹(Σ πᵢ φ(Pᵢ)): check each Pᵢ and take φ(Pᵢ), once.
//
// A mean is the same for any aφ + b, so φ is taken in the form that keeps its digits, and of P
// divided by a power of two, so that the units of P cost none.
#pragma once

#include "core/buffer.h"
#include "spd/functions.h"

namespace spd {

// The power t of φ(s) = (sᵗ - 1)/t, or a caller's own φ and its inverse.
struct Generator {
  double power = 0;
  ScalarFunction forward, backward;
};

enum class Form {
  kLogarithm,
  kNearLogarithm,  // expm1(t log s)/t, for t so small that sᵗ would round to 1.
  kPower,
  kIdentity,
  kInverse,
  kCustom,
};

// Where the φ(Pᵢ) go in a table whose rows are packed matrices.
struct Layout {
  std::span<const Index> places;  // The row of each matrix, if not its own index.
  Index row_count = 0;            // Needed with `places`. Rows that get no matrix are zero.
  bool counted = false;           // Whether a row ends with an extra 1.
};

class PhiTable {
 public:
  PhiTable(const Array& matrices, Generator generator, const Layout& layout, Execution& execution);

  // Symmetric matrices that are logarithms already, such as the coefficients of a Gaussian process.
  PhiTable(const Array& logarithms, std::span<const Index> places);

  // log₂ of the factor by which a sample may count for more in the mean than its weight says.
  double leverage_bits() const;

  // Whether the φ(Pᵢ) are out of the range of float64, so that only high_power_mean() will do.
  bool is_out_of_range() const;

  // Applies a caller's φ⁻¹, if there is one, to the sums that a PhiInverse left in `stack`.
  void invert_custom(double* stack, Index count, Execution& execution) const;

  const Generator generator;
  const int p;
  const Index stride;  // Between rows of the table.
  Buffer rows;
  Form form;
  double scale = 1;
  double smallest = 0, largest = 0;  // Bounds on the eigenvalues of all the Pᵢ.
  double unit_ratio = 1;   // The greatest ratio of two diagonal entries of one Pᵢ, if |t| ≠ 1.
  Buffer values, vectors;  // The eigenpairs of each Pᵢ, if high_power_mean() may be needed.

 private:
  double range_bits() const { return std::log2(largest) - std::log2(smallest); }
  void fill(const Array& matrices, const Layout& layout, Execution& execution);
};

}  // namespace spd
