// A field of matrices, φ⁻¹(Σ wᵢ(x) Tᵢ), for either estimator:
//
//     kernel regression   Tᵢ = φ(Pᵢ), and the weights are scaled to sum to 1
//     Gaussian process    Tᵢ are coefficients, φ = log, and a constant is added to the sum
//
// Nothing changes after construction, so any number of threads may share a model. The candidates
// of a search share their parts.
#pragma once

#include <mutex>
#include <optional>

#include "means/phi_table.h"
#include "regression/kernel.h"

namespace spd {

class DenseCoefficients;

struct Model {
  // Weights this many bits below the total are under the rounding of float64.
  static constexpr double kFullPrecision = 53;

  // What only a Gaussian process has.
  struct Process {
    std::vector<double> mean;  // Packed.
    double smoothness;         // Matérn's ν: 0.5, 1.5, 2.5, or infinity for the Gaussian.
  };

  // `table` is in the order of the kernel's samples.
  Model(std::shared_ptr<const Kernel> kernel, std::shared_ptr<const PhiTable> table, int degree,
        std::optional<Process> process = {});

  // The Gaussian process with these centres, length scales, coefficients and mean.
  static Model of_process(const Array& centres, std::span<const double> scales, double smoothness,
                          const Array& coefficients, const Array& mean, Execution& execution);

  const Samples& samples() const { return kernel->samples; }
  bool is_gaussian() const { return !process || std::isinf(process->smoothness); }

  // A weight this many bits below the greatest cannot change the first `precision` of a result.
  double cutoff(double precision) const;
  // Whether logarithms are summed with so little cancellation that float32 keeps five digits.
  bool suits_float32() const;
  // Built at first use, which a local bandwidth never makes.
  const DenseCoefficients& dense_coefficients() const;

  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<const PhiTable> table;
  int degree;
  std::optional<Process> process;
  double bandwidth = 1;

 private:
  struct Lazy {
    std::once_flag once;
    std::shared_ptr<const DenseCoefficients> coefficients;
  };
  std::shared_ptr<Lazy> lazy_ = std::make_shared<Lazy>();
  double coefficient_sum_ = 0;  // Of a process: Σᵢ of the largest entry of Tᵢ.
};

}  // namespace spd
