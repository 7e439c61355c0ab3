// The geometry of ellipsoids {x : (x - c)ᵀ P (x - c) <= r²} in two or three dimensions.
//
// Preconditions: the arrays of one call are broadcast to one shape, and `out` is C-ordered with an
// item for each of theirs. Except in copy_definite, P is known to be positive definite.
#pragma once

#include "core/array.h"

namespace spd {

// out = the symmetric part of each matrix, refused unless it is positive definite.
void copy_definite(const Array& matrices, double* out, Execution& execution);

// out = sqrt(dᵀPd) with d = sample - c.
void ellipsoid_distances(const Array& matrices, const Array& centers, const Array& samples,
                         double* out, Execution& execution);

// out = r / sqrt(uᵀPu) for unit steps u in lightness (in three dimensions only), chroma and hue.
// The last two coordinates are a* and b*, and a neutral centre has hue 0.
void ellipsoid_tolerances(const Array& matrices, const Array& centers, const Array& radii,
                          double* out, Execution& execution);

// For k x p maps M, out = M P Mᵀ: the section by the span of M's rows. With `image` it is
// (M P⁻¹ Mᵀ)⁻¹: the ellipsoid's image under M. A map that flattens its ellipsoid is refused.
void map_ellipsoids(const Array& matrices, const Array& maps, bool image, double* out,
                    Execution& execution);

// out = Σ u uᵀ (r / s)² over the semi-axes s and their directions u, the columns of `directions`.
void ellipsoids_from_axes(const Array& semi_axes, const Array& directions, const Array& radii,
                          double* out, Execution& execution);

}  // namespace spd
