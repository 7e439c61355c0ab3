// The weight of sample i at x, wᵢ N(x; xᵢ, h Sᵢ), as a logarithm to base 2:
//
//     amplitudeᵢ - steepness · ‖Wᵢ (x - xᵢ)‖²,    Wᵢᵀ Wᵢ ∝ Sᵢ⁻¹,    steepness ∝ 1/h.
//
// Amplitudes hold wᵢ and det(Sᵢ)^(-1/2); the greatest is zero. Each node of the tree has a bound on
// the weights below it, by which whole nodes can be skipped.
#pragma once

#include "regression/expansion.h"

namespace spd {

enum class Shape {
  kIsotropic,  // Sᵢ = I
  kMatrix,     // Sᵢ = Pᵢ
  kInverse,    // Sᵢ = Pᵢ⁻¹
  kDistance,   // Sᵢ = I, and all positive weights count alike: for finding the nearest sample.
};

class Kernel {
 public:
  // `matrices` is read only by the shapes that need it. Keep `design` alive.
  Kernel(const Design& design, Shape shape, const Array* matrices, Execution& execution);

  double steepness(double bandwidth) const;
  long double bandwidth(double steepness) const { return unit_steepness_ / steepness; }

  // Writes the log-weights of samples [begin, begin + count), and returns the greatest.
  Block log_weights(const Block* x, double steepness, Index begin, int count, Block* out) const;

  // The log-weight of sample i less that of sample j, without the cancellation that a distant x
  // brings to the difference of two squares.
  double log_ratio(const double* x, double steepness, Index i, Index j) const;

  bool is_shaped() const { return static_cast<bool>(whiteners_); }

  // An entry of Wᵢ, and one of Wᵢ (x - xᵢ).
  double whitener(Index i, int row, int column) const {
    return whiteners_ ? whiteners_[i * packed_size(design.d) + packed_size(row) + column] : 1;
  }
  double whitened(const double* x, Index i, int row) const {
    double sum = 0;
    for (int k = whiteners_ ? 0 : row; k <= row; ++k)
      sum += whitener(i, row, k) * (x[k] - design.point(i)[k]);
    return sum;
  }
  // ‖Wᵢ (x - xᵢ)‖².
  double squared_distance(const double* x, Index i) const;

  // Under a node, amplitudes are at most peak, and ‖W δ‖² is at least Σ curvature[k] δₖ².
  double peak(Index node) const { return bounds_[node * (design.d + 1)]; }
  const double* curvature(Index node) const { return &bounds_[node * (design.d + 1) + 1]; }

  const Design& design;
  std::vector<double> amplitudes;  // Minus infinity for a weight of zero.
  double stiffest = 1;             // A bound on ‖Wᵢ δ‖² / ‖δ‖².
  Expansion expansion;

 private:
  // Fills the whiteners, and returns the curvatures of each sample.
  Buffer take_shapes(bool inverse, const Array& matrices, Execution& execution);

  long double unit_steepness_;  // At h = 1.
  Buffer whiteners_;            // Packed lower triangles; none if isotropic.
  std::vector<double> bounds_;
};

}  // namespace spd
