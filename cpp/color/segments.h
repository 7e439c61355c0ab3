// The length of a straight segment in a field of metrics G, by the midpoint rule:
//
//   length(x, y) = Σ sqrt(sᵀ G(m) s)   over pieces with midpoints m and steps s
//
// A segment no longer than `longest` is one piece. A longer one has a piece at its middle and more
// on either side, the outermost of which grow from nothing. So the length is continuous in x and y,
// and swapping them changes no bit. The caller evaluates G between the two functions.
#pragma once

#include "core/array.h"

namespace spd {

// Room for `capacity` pieces, and for as many segments. Segment i's pieces end before ends[i].
struct Pieces {
  double *midpoints, *steps;
  std::int64_t* ends;
  Index capacity;
};

inline constexpr int kMostPieces = 255;  // Of one segment.

// Cuts segments from `first` on while there is room, and returns how many it cut. Refuses a point
// with a coordinate beyond ±`largest`. Precondition: the capacity is at least kMostPieces.
Index cut_segments(const Array& from, const Array& to, Index first, double longest, double largest,
                   const Pieces& pieces);

// out[i] = length^exponent for `count` segments, from a C-ordered p x p matrix for each piece.
// Precondition: the exponent is positive.
void segment_lengths(const double* metrics, const double* steps, const std::int64_t* ends, int p,
                     Index count, double exponent, double* out, Execution& execution);

}  // namespace spd
