// The geometry of ellipsoids {x : (x - c)ᵀ P (x - c) <= r²} in two or three dimensions.
//
// Preconditions: the arrays of one call are broadcast to one shape, and `out` is C-ordered with an
// item for each of theirs. P is known to be positive definite.
#pragma once

#include "core/array.h"

namespace spd {

// out = sqrt(dᵀPd) with d = sample - c.
void ellipsoid_distances(const Array& matrices, const Array& centers, const Array& samples,
                         double* out, Execution& execution);

enum class Limit {
  kIntercepts,  // r / sqrt(uᵀPu): where each axis u meets the surface.
  kInscribed,   // The intercepts, shrunk alike until the box's worst corner is on the surface.
  kBounding,    // r sqrt(uᵀP⁻¹u): the least box around the ellipsoid.
};

// out = half-widths along the coordinate axes. With `turn_with_hue` the last two coordinates are a*
// and b*, and give way to the centre's directions of chroma and hue. A neutral centre has hue 0.
void ellipsoid_limits(const Array& matrices, const Array& centers, const Array& radii, Limit limit,
                      bool turn_with_hue, double* out, Execution& execution);

// For k x p maps M, out = M P Mᵀ: the section by the span of M's rows. With `image` it is
// (M P⁻¹ Mᵀ)⁻¹: the ellipsoid's image under M. A map that flattens its ellipsoid is refused.
void map_ellipsoids(const Array& matrices, const Array& maps, bool image, double* out,
                    Execution& execution);

}  // namespace spd
