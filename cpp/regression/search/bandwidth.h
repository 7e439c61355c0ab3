// Chooses the bandwidth, and among models that share a kernel, by the leave-one-out loss.
//
// The loss can have several minima, so log h is scanned from the floor that the samples' spacing
// sets up to "one constant matrix", and each promising minimum is refined. With many samples the
// scan is by successive halving.
#pragma once

#include "regression/leave_one_out.h"

namespace spd {

enum class RangeEnd { kNone, kNearest, kConstant };

struct BestBandwidth {
  Index model;
  double bandwidth;
  RangeEnd limit;  // Whether the loss is least at an end of the range.
};

// The bits of a prediction that a search needs.
inline double search_precision(const Samples& samples) {
  return samples.n > 2048 ? 24 : Model::kFullPrecision;
}

// Of equal losses the earlier model wins. No bandwidth below `least` is tried.
BestBandwidth search_bandwidth(std::span<const Model> models, const LeaveOneOut& leave_one_out,
                               double least, Execution& execution);

}  // namespace spd
