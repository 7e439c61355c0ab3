// The weights of a weighted linear fit at x (Petersen and Müller 2019):
//
//     lᵢ = wᵢ (1 + (xᵢ - m)ᵀ C⁺ (x - m)),    m and C the weighted mean and covariance of the xᵢ.
//
// C⁺ fades smoothly to zero along directions in which the samples spread less than 3e-5 of their
// distance from x. Along those the fit is a local constant, where a slope would only be noise.
#pragma once

#include <functional>

#include "regression/neighbourhood.h"

namespace spd {

class LocalLinear {
 public:
  // log₂ of the most by which a slope can magnify a weight.
  static constexpr double kLeverageBits = 34;

  explicit LocalLinear(const Design& design);

  void fit(Neighbourhood& neighbourhood);

  // Turns a leaf's kernel weights into those of the fit. They last until the next call.
  const Block* adjust(Index begin, int count, const Block* weights);

 private:
  const Design& design_;
  std::vector<double> stretch_;  // Brings an axis of much smaller units up to the others.
  std::vector<Block> centre_, moments_, offset_, slope_;
  Block intercept_, adjusted_[kLeaf];
  // slope = C⁺ offset, for a packed C.
  std::function<void(const Block* covariance, const Block* offset, Block* slope)> solve_;
};

}  // namespace spd
