#include "means/image.h"

#include <atomic>

#include "linalg/matrices.h"
#include "means/phi_inverse.h"

namespace spd {
namespace {

constexpr Index kTileWidth = 64;  // Enough for the prefetcher, and the window stays in cache.
constexpr double kCutoffBits = 56;

// The weights at distances 0, 1, 2, ... for as long as they matter.
std::vector<double> half_kernel(double sigma, Index length, double cutoff_bits) {
  std::vector<double> taps{1.0};
  for (Index k = 1; k < length; ++k) {
    const double bits = 0.5 * log2e * (k / sigma) * (k / sigma);
    if (bits > cutoff_bits) break;
    taps.push_back(std::exp2(-bits));
  }
  return taps;
}

// Convolves the middle axis of an (outer, length, inner) array, in place. A tile of columns is
// copied between margins of zeros, where it is one flat signal whose neighbours are `width` apart.
void convolve(double* data, Index outer, Index length, Index inner, const std::vector<double>& taps,
              Execution& execution) {
  const Index radius = std::ssize(taps) - 1, tiles = ceil_div(inner, kTileWidth);
  const Index widest = std::min(inner, kTileWidth);
  const auto task = [&](Index begin, Index end) {
    Buffer padded((length + 2 * radius) * widest + kBlock), smoothed(length * widest + kBlock);
    for (Index tile = begin; tile < end; ++tile) {
      const Index column = tile % tiles * kTileWidth, width = std::min(widest, inner - column);
      double* corner = data + tile / tiles * length * inner + column;
      const Index rows = width == inner ? 1 : length, run = length * width / rows;
      double* signal = std::fill_n(padded.data(), radius * width, 0.0);
      for (Index i = 0; i < rows; ++i) std::copy_n(corner + i * inner, run, signal + i * run);
      std::fill_n(signal + length * width, radius * width + kBlock, 0.0);
      for (Index i = 0; i < length * width; i += kBlock) {
        if (i % (1024 * kBlock) == 0 || radius > 1024) checkpoint();
        Block sum = Block::load(signal + i);
        for (Index k = 1; k <= radius; ++k) {
          sum +=
              taps[k] * (Block::load(signal + i - k * width) + Block::load(signal + i + k * width));
        }
        sum.store(&smoothed[i]);
      }
      for (Index i = 0; i < rows; ++i) std::copy_n(&smoothed[i * run], run, corner + i * inner);
    }
  };
  const Index grain = grain_for(length * widest * (0.3 + 0.1 * radius));
  if (radius > 0) parallel_for(execution, outer * tiles, grain, task);
}

}  // namespace

bool smooth_image(const Array& matrices, std::span<const Index> shape,
                  std::span<const double> sigmas, std::span<const Index> voxels,
                  Generator generator, double* out, Execution& execution) {
  const Array inside = voxels.empty() ? matrices : matrices.select(voxels);
  PhiTable table(inside, std::move(generator), {voxels, matrices.count(), true}, execution);
  if (table.is_out_of_range()) return false;
  const Index stride = table.stride;

  Index outer = 1, inner = matrices.count() * stride;
  for (std::size_t axis = 0; axis < shape.size(); outer *= shape[axis++]) {
    inner /= shape[axis];
    convolve(table.rows.data(), outer, shape[axis], inner,
             half_kernel(sigmas[axis], shape[axis], kCutoffBits + table.leverage_bits()),
             execution);
  }

  std::atomic<bool> sound = true;
  const Index grain = grain_for(spectral_nanoseconds(table.p), kBlock);
  parallel_for(execution, inside.count(), grain, [&](Index begin, Index end) {
    const auto inverse = PhiInverse::create(table, inside.count());
    std::vector<Block> sums(stride);
    for (Index start = begin; start < end && sound; start += kBlock) {
      const int lanes = filled(kBlock, start, end);
      if (voxels.empty()) load_records(&table.rows[start * stride], stride, lanes, sums.data());
      for (int lane = 0; lane < kBlock && !voxels.empty(); ++lane) {
        const double* row = &table.rows[voxels[std::min(start + lane, end - 1)] * stride];
        for (Index k = 0; k < stride; ++k) sums[k][lane] = row[k];
      }
      if (any(inverse->apply(sums.data(), sums.back(), lanes))) sound = false;
      store_symmetric(sums.data(), table.p, lanes, out + start * inside.size());
    }
  });
  table.invert_custom(out, inside.count(), execution);
  return sound;
}

}  // namespace spd
