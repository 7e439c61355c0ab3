// The exact median of the positive distances between points, without holding them all.
//
// A sample of pairs brackets the median. One pass over all pairs counts the distances below the
// bracket and keeps those inside it, and selection finishes. If too many are inside, a histogram of
// them narrows the bracket for another pass. The sample affects the time, never the result.
#pragma once

#include "embeddings/gram.h"

namespace spd::embeddings {

// In the 1-norm or the 2-norm; 0 if no distance is positive. At most `capacity` distances are kept.
double median_distance(Points points, bool manhattan, Index capacity, Execution& execution);

}  // namespace spd::embeddings
