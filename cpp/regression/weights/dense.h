// The weights of every sample, in one pass, for a bandwidth that spans the samples.
//
// About the samples' centre, -‖Wᵢ (x - xᵢ)‖² is a row of coefficients times the monomials of x: a
// matrix product. Its terms can cancel, so it is used only where they are at most a few hundred
// bits. There a weight is still good to 1e-13, and cannot overflow or underflow, so the greatest
// need not be found first. Elsewhere kernel regression declines the block, and a Gaussian process,
// whose weights may all vanish, takes them from differences.
#pragma once

#include "regression/weights/weights.h"

namespace spd {

class DenseCoefficients {
 public:
  explicit DenseCoefficients(const Kernel& kernel);

  // Whether the product serves at least the queries among the samples.
  static bool reach_samples(const Kernel& kernel, double steepness, double cutoff);

  const int size;  // The number of monomials.
  Buffer rows;     // For each sample: its amplitude, -‖Wᵢ xᵢ‖², and the coefficients.
  std::vector<double> centre;
  double radius = 0;  // Of the samples about the centre.
};

class DenseWeights final : public Weights<> {
 public:
  DenseWeights(const Model& model, double cutoff) : model_(model), cutoff_(cutoff) {}

  bool sum(QueryBlock& block, Block* sums, Block& total) override;

 private:
  bool find_monomials(const QueryBlock& block);
  // A Number is a Block, or a double for the first query alone.
  template <class Number>
  Number sum_by_product(const QueryBlock& block, Number* sums) const;
  void sum_by_differences(const QueryBlock& block, Block* sums) const;

  const Model& model_;
  const double cutoff_;
  const DenseCoefficients* coefficients_ = nullptr;
  std::vector<Block> monomials_;
  Block shared_;  // The term that every sample's log-weight has, if the kernel is isotropic.
};

}  // namespace spd
