// The leave-one-out loss Σ wᵢ D_R(prediction without i's group, Pᵢ), as an output of the pipeline.
#pragma once

#include "regression/pipeline.h"

namespace spd {

class LeaveOneOut {
 public:
  // Factors each of the matrices, which are in the caller's order, once for all later calls.
  LeaveOneOut(const Samples& samples, const Array& matrices, Execution& execution);

  // The loss of each of these blocks of samples, or of every block if none is named, in one row for
  // each steepness. The model has the samples that were given above.
  std::vector<std::vector<double>> block_losses(const Model& model,
                                                std::span<const double> steepnesses,
                                                std::span<const Index> blocks, double precision,
                                                Execution& execution) const;

  // Each sample's term at the model's bandwidth, in the caller's order.
  std::vector<double> sample_losses(const Model& model, double precision,
                                    Execution& execution) const;

  // The whole loss at each bandwidth.
  void losses(const Model& model, std::span<const double> bandwidths, double* out,
              Execution& execution) const;

  // One thread's workspace: D_R from packed matrices to those of the samples from `first` on.
  using Distances = std::function<Block(Index first, const Block* packed)>;

 private:
  // Calls take(item, terms) for each steepness and block, in C order.
  void measure(const Model& model, std::span<const double> steepnesses,
               std::span<const Index> blocks, double precision, Execution& execution,
               const std::function<void(Index, const Block&)>& take) const;

  const Samples& samples_;
  std::function<Distances()> make_distances_;
};

}  // namespace spd
