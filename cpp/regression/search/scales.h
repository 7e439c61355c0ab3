// A length scale for each predictor, by leave-one-out.
//
// With θₖ = log(sₖ / spreadₖ), so that units cannot matter, the search minimises
//
//     n log L(θ) + Σₖ c log(1 + (θₖ - mean θ)²),
//
// where L is the leave-one-out loss of the logarithms of the matrices, whose gradient is cheap. The
// penalty keeps a few samples from being overfitted, and its heavy tail lets a predictor that does
// not matter have a very wide scale. With many samples, L is summed over a few thousand of them.
#pragma once

#include "regression/samples.h"

namespace spd {

struct Scales {
  // Their geometric mean is 1, leaving out the infinite ones of constant predictors.
  std::vector<double> relative;
  // The same, with those of the predictors that hardly matter infinite too; empty if there are
  // none.
  std::vector<double> sparse = {};
  std::vector<double> floors = {};  // The least variance that each predictor's spacing allows.
};

// If the samples lie in tight clusters that are in effect replicates, the semi-axes of an ellipsoid
// that holds one. A search must leave such twins out together.
std::vector<double> replicate_radii(const Design& design, const Array& matrices,
                                    Execution& execution);

Scales search_scales(const Design& design, const Array& matrices, Execution& execution);

}  // namespace spd
