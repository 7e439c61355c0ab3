// The last stage of every mean: from a block of sums Σ wᵢ φ(Pᵢ) to the matrices themselves.
#pragma once

#include <memory>

#include "means/packed.h"
#include "means/phi_table.h"

namespace spd {

class PhiInverse {
 public:
  // For a job of `count` means in all. If `extrapolates`, weights may be negative: eigenvalues are
  // then held within a factor 1e6 of the table's range, and the result within the condition limit.
  static std::unique_ptr<PhiInverse> create(const PhiTable& table, Index count,
                                            bool extrapolates = false);
  virtual ~PhiInverse() = default;

  // Replaces packed sums by φ⁻¹(sums / total) in the first `lanes` lanes. Returns those whose sum
  // has lost digits that matter, which high_power_mean() must fill instead. With a caller's φ it
  // leaves sums / total, for PhiTable::invert_custom().
  virtual Mask<kBlock> apply(Block* sums, const Block& total, int lanes) = 0;
};

}  // namespace spd
