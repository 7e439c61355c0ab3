// Builds a kernel regression, choosing by leave-one-out whatever the caller has left open.
#pragma once

#include <string>

#include "regression/search/bandwidth.h"

namespace spd {

struct Candidates {
  std::vector<Generator> generators;
  // Of "isotropic", "diagonal", "matrix" and "inverse". The first is kept unless another is clearly
  // better: the last two tie the order of the predictors to that of the matrices' rows, which
  // should not happen by chance.
  std::vector<std::string> kernels;
  std::optional<Array> covariance;  // The metric of "isotropic", if not the Euclidean one.
  std::vector<double> scales;       // Those of "diagonal", if they are known.
  std::optional<double> bandwidth;
  int degree;
};

struct Choice {
  Model model;
  Index generator;
  std::string kernel;
  std::vector<double> scales;  // Empty unless the kernel is "diagonal".
  RangeEnd limit;
};

// `matrices` shape the kernels, and `residuals` are smoothed. Keep the design's arrays alive.
Choice choose_model(const Design& design, const Array& matrices, const Array& residuals,
                    const Candidates& candidates, Execution& execution);

}  // namespace spd
