// Gaussian smoothing of an image of matrices.
//
// On a regular grid the Gaussian is a product over axes, so Σ wᵢ φ(Pᵢ) and Σ wᵢ are each a run of
// one-dimensional convolutions. Voxels outside the mask or the image have weight zero. A kernel is
// cut only where the rest is below rounding, so the result is that of the isotropic regressor.
#pragma once

#include "means/phi_table.h"

namespace spd {

// `sigmas` are in voxels. `voxels` lists those inside the mask, or is empty if there is no mask;
// `out` gets a matrix for each. Returns false if the sums cannot hold this mean (see high_power.h).
bool smooth_image(const Array& matrices, std::span<const Index> shape,
                  std::span<const double> sigmas, std::span<const Index> voxels,
                  Generator generator, double* out, Execution& execution);

}  // namespace spd
