// Chooses among smoothers, and the bandwidth, by the leave-one-out loss.
//
// The loss can have several minima, so log h is scanned over a range taken from the data, from
// "the nearest sample" to "one constant matrix", and each promising minimum is refined. With many
// samples the scan is a race.
#pragma once

#include <optional>

#include "regression/smoother.h"

namespace spd {

enum class Limit { kNone, kNearest, kConstant };

struct Choice {
  Index smoother;
  double bandwidth;
  Limit limit;  // Whether the loss is least at an end of the range.
};

// Of equal losses the earlier smoother wins. The smoothers share one design.
Choice search(std::span<const Smoother* const> smoothers, std::optional<double> bandwidth,
              Execution& execution);

}  // namespace spd
