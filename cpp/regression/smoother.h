// The estimator: per block of queries, weights, then Σ wᵢ φ(Pᵢ), then φ⁻¹.
//
// Prediction and leave-one-out are the same loop over different queries. Nothing here changes after
// construction, so any number of threads may share a Smoother.
#pragma once

#include "means/transform.h"
#include "regression/queries.h"

namespace spd {

class Smoother {
 public:
  // Weights this many bits below the total are under the rounding of float64.
  static constexpr double kFullPrecision = 53;

  // `transform` holds φ of `matrices` in the design's order. Keep all three alive.
  Smoother(const Kernel& kernel, const Transform& transform, Array matrices, int degree, bool skips)
      : kernel(kernel),
        design(kernel.design),
        degree(degree),
        transform_(transform),
        matrices_(std::move(matrices)),
        skips_(skips) {}

  void predict(const Array& points, double bandwidth, double* out, Execution& execution) const;
  void predict_grid(const std::vector<std::span<const double>>& axes, double bandwidth, double* out,
                    Execution& execution) const;
  // Each sample's prediction without its group.
  void predict_left_out(double bandwidth, double* out, Execution& execution) const;

  // A row of n weights that sum to 1, for each point.
  void weights(const Array& points, double bandwidth, double* out, Execution& execution) const;
  // 1/Σ πᵢ² of the kernel's weights, and the distance to the nearest sample, for each point.
  void support(const Array& points, double bandwidth, double* sizes, double* distances,
               Execution& execution) const;

  // Σ wᵢ D_R(left-out prediction, Pᵢ) over each of these blocks of samples, or over every block if
  // none is named, in one row for each steepness. The wᵢ are divided by `heaviest`.
  std::vector<std::vector<double>> block_losses(std::span<const double> steepnesses,
                                                std::span<const Index> chosen, double precision,
                                                double heaviest, Execution& execution) const;
  void losses(std::span<const double> bandwidths, double* out, Execution& execution) const;

  const Kernel& kernel;
  const Design& design;
  const int degree;

 private:
  double cutoff(double precision) const;
  Index grain(double extra_nanoseconds) const;
  void smooth(const Queries& queries, double cutoff, double* out, Execution& execution) const;

  const Transform& transform_;
  const Array matrices_;
  const bool skips_;
};

}  // namespace spd
