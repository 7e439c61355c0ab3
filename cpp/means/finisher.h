// The last stage of every mean: from a block of sums Σ wᵢ φ(Pᵢ) to the matrices themselves.
#pragma once

#include <memory>

#include "means/transform.h"

namespace spd {

class Finisher {
 public:
  // For a job of `count` means in all. If `extrapolates`, weights may be negative: eigenvalues are
  // then held within a factor 1e6 of the samples' range, and the result within the condition limit.
  static std::unique_ptr<Finisher> create(const Transform& transform, Index count,
                                          bool extrapolates = false);
  virtual ~Finisher() = default;

  // Writes φ⁻¹(sums / total) for the first `lanes` lanes to a C-ordered stack, and returns those
  // whose sum has lost digits that matter, which high_power_mean() must write instead. With a
  // caller's φ it writes sums / total, for Transform::finish_custom().
  virtual Mask<kBlock> write(const Block* sums, const Block& total, int lanes, double* stack) = 0;
};

}  // namespace spd
