// The Gaussian weight of sample i at x, wᵢ N(x; xᵢ, h Sᵢ), as a logarithm to base 2:
//
//     amplitudeᵢ - steepness · ‖Wᵢ (x - xᵢ)‖²,    Wᵢᵀ Wᵢ = Sᵢ⁻¹,    steepness = log₂e / 2h.
//
// Amplitudes hold wᵢ and det(Sᵢ)^(-1/2); the greatest is zero. Each node of the tree has a bound on
// the weights below it, by which whole nodes can be skipped.
#pragma once

#include <memory>

#include "regression/samples.h"

namespace spd {

enum class Shape {
  kIsotropic,  // Sᵢ = I, in the samples' metric.
  kMatrix,     // Sᵢ = Pᵢ
  kInverse,    // Sᵢ = Pᵢ⁻¹
  kDistance,   // Sᵢ = I, and all positive weights count alike: for finding the nearest sample.
};

// Past these bounds a bandwidth changes nothing, and products could overflow.
inline double steepness_of(double bandwidth) {
  return std::clamp(0.5 * log2e / bandwidth, 1e-200, 1e130);
}
inline double bandwidth_of(double steepness) { return 0.5 * log2e / steepness; }

class Kernel {
 public:
  // `matrices` is read only by the shapes that need it.
  Kernel(std::shared_ptr<const Samples> samples, Shape shape, const Array* matrices,
         Execution& execution);

  // Writes the log-weights of samples [begin, begin + count), and returns the greatest.
  Block log_weights(const Block* x, double steepness, Index begin, int count, Block* out) const;

  bool is_shaped() const { return static_cast<bool>(whiteners_); }

  // An entry of Wᵢ, and one of Wᵢ (x - xᵢ).
  double whitener(Index i, int row, int column) const {
    return whiteners_ ? whiteners_[i * packed_size(samples.d) + packed_size(row) + column] : 1;
  }
  double whitened(const double* x, Index i, int row) const {
    double sum = 0;
    for (int k = whiteners_ ? 0 : row; k <= row; ++k) {
      sum += whitener(i, row, k) * (x[k] - samples.point(i)[k]);
    }
    return sum;
  }
  // ‖Wᵢ (x - xᵢ)‖².
  double squared_distance(const double* x, Index i) const {
    double square = 0;
    for (int row = 0; row < samples.d; ++row) square += std::pow(whitened(x, i, row), 2);
    return square;
  }

  // Whether at a typical query most samples are more than `cutoff` bits below the heaviest.
  bool is_local(double steepness, double cutoff) const { return steepness * across_ > 2 * cutoff; }

  // Under a node, amplitudes are at most peak, and ‖W δ‖² is at least Σ curvature[k] δₖ².
  double peak(Index node) const { return bounds_[node * (samples.d + 1)]; }
  const double* curvature(Index node) const { return &bounds_[node * (samples.d + 1) + 1]; }

  const Samples& samples;
  std::vector<double> amplitudes;  // Minus infinity for a weight of zero.
  double stiffest = 1;             // A bound on ‖Wᵢ δ‖² / ‖δ‖².

 private:
  // Fills the whiteners, and returns the curvatures of each sample.
  Buffer take_shapes(bool inverse, const Array& matrices, Execution& execution);

  std::shared_ptr<const Samples> owned_;
  Buffer whiteners_;  // Packed lower triangles; none if isotropic.
  std::vector<double> bounds_;
  double across_ = 0;  // A typical squared distance from one side of the samples to the other.
};

}  // namespace spd
