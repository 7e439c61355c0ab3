// The one loop behind every prediction, by either estimator, and behind leave-one-out:
//
//     queries → weights → weighted sum → φ⁻¹ → output
//
// A block of queries goes through every stage while it is in the first-level cache.
#pragma once

#include <array>

#include "regression/output.h"

namespace spd {

enum class Strategy { kPruned, kDense, kGrid };

struct Options {
  double precision = Model::kFullPrecision;  // In bits.
  bool allows_float32 = false;               // Whether the arithmetic may be in float32.
  std::optional<Strategy> forced = {};  // For tests and benchmarks. Ignored if it cannot apply.
};

// How many blocks each strategy answered, and how many of those were in float32.
struct Report {
  std::array<Index, 3> blocks{};
  Index in_float32 = 0;
};

// A block that the chosen strategy declines goes to the next more general one.
void run_pipeline(const Model& model, const Queries& queries, const MakeOutput& make_output,
                  const Options& options, Report& report, Execution& execution);

// The queries in one task, where each costs this much beyond its weights.
Index query_grain(const Model& model, double extra_nanoseconds);

}  // namespace spd
