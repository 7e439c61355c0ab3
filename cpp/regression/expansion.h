// Log-weights as a matrix product, for a bandwidth that spans the samples.
//
// About the samples' centre, -‖Wᵢ (x - xᵢ)‖² is a row of coefficients times the monomials of x. Its
// terms can cancel, so it is used only where they are at most a few hundred bits. There a weight is
// still good to 1e-13, and cannot overflow or underflow, so the greatest need not be found first.
#pragma once

#include "regression/design.h"

namespace spd {

class Kernel;
struct Probe;

class Expansion {
 public:
  static constexpr double kMostCutoff = 100;  // Beyond, products with the φ(Pᵢ) could underflow.

  Expansion() = default;  // Covers nothing.
  Expansion(const Kernel& kernel, Execution& execution);

  int size() const { return size_; }

  // Fills size() monomials, if the weights at these queries are so even that skipping at `cutoff`
  // would gain little.
  bool covers(const Probe& probe, double cutoff, Block* monomials) const;

  // The weights of one leaf, up to a factor for each query, and their sum. A Number is a Block, or
  // a double for the first query alone. `out` is aligned, with room for kLeaf + 1 weights.
  template <class Number>
  Number weigh(const Probe& probe, const Block* monomials, Index begin, int count,
               Number* out) const;

 private:
  const Design* design_ = nullptr;
  int size_ = 0;
  std::vector<double> centre_;
  double radius_ = 0, stiffest_ = 0;
  Buffer rows_;  // For each sample: its amplitude, -‖Wᵢ xᵢ‖², and the coefficients.
};

}  // namespace spd
