// The weights of a weighted linear fit at x (Petersen and Müller 2019):
//
//     lᵢ = wᵢ (1 + (xᵢ - m)ᵀ C⁺ (x - m)),    m and C the weighted mean and covariance of the xᵢ.
//
// Along an eigenvector of C, let x lie z standard deviations from m. The slope then adds z² / n to
// the variance of a prediction, in units of one sample's, where n is the effective sample size. So
// C⁺ is the inverse while z² is at most n, or a few, and fades as 1/z⁴ beyond: where the samples do
// not support a slope, the fit is a local constant.
#pragma once

#include <functional>

#include "regression/samples.h"

namespace spd {

class PrunedWeights;

class LocalLinear {
 public:
  // log₂ of the most by which a slope can magnify a weight.
  static constexpr double kLeverageBits = 34;

  explicit LocalLinear(const Samples& samples);

  void fit(PrunedWeights& kernel_weights, const Block* x);

  // Turns a leaf's kernel weights into those of the fit. They last until the next call.
  const Block* adjust(Index begin, int count, const Block* weights);

 private:
  const Samples& samples_;
  std::vector<Block> centre_, moments_, offset_, slope_, stretch_;
  Block intercept_, adjusted_[kLeaf];
  // slope = C⁺ offset, for a packed C and the greatest z² that is fully trusted.
  std::function<void(const Block* covariance, const Block* offset, const Block& trusted,
                     Block* slope)>
      solve_;
};

}  // namespace spd
