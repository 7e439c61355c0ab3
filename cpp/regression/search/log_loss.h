// L(θ): the mean leave-one-out error ‖Ŷ - Y‖² of the logarithms Y of the matrices, where predictor
// k has the length scale spreadₖ exp(θₖ). It is close to the true loss, and has a cheap gradient.
#pragma once

#include "regression/search/lbfgs.h"
#include "regression/weights/pruned.h"

namespace spd {

class LogLoss {
 public:
  static constexpr Index kMostTargets = 2048;  // Samples whose errors are summed.

  LogLoss(const Design& design, const Array& matrices, Execution& execution);

  // θ has an entry for each predictor that varies. The others have infinite scales.
  std::vector<double> scales(const Vector& theta) const;
  Trial operator()(const Vector& theta, bool with_gradient) const;

  std::vector<int> varying;
  std::vector<double> spreads;
  double effective_size = 0;

 private:
  void choose_targets();
  void add_block(const QueryBlock& block, PrunedWeights& weights, const double* rows,
                 bool with_gradient, double* out) const;

  const Design& design_;
  Execution& execution_;
  const Index q_;
  std::vector<double> logs_, shares_;
  std::vector<Index> targets_;  // By the caller's index, in whole blocks.
};

}  // namespace spd
