// What a fitted model answers at a caller's queries. Nothing is written unless every one is valid.
#pragma once

#include "regression/pipeline.h"

namespace spd {

Report predict(const Model& model, const Array& points, const Destination& destination,
               std::optional<Strategy> forced, Execution& execution);
Report predict_grid(const Model& model, const Axes& axes, const Destination& destination,
                    std::optional<Strategy> forced, Execution& execution);
// Each sample's prediction without its group.
Report predict_left_out(const Model& model, double* out, std::optional<Strategy> forced,
                        Execution& execution);

// A row of n weights that sum to 1, for each point.
void sample_weights(const Model& model, const Array& points, double* out, Execution& execution);

// 1/Σ πᵢ² of the kernel's weights for each point, and its distance to the nearest sample: in the
// samples' metric, unless `is_euclidean`.
void support(const Model& model, const Array& points, bool is_euclidean, double* sizes,
             double* distances, Execution& execution);

}  // namespace spd
