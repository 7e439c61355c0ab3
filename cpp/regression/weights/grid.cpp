#include "regression/weights/grid.h"

namespace spd {
namespace {

constexpr Index kLeastLines = 4;             // To pay for the table.
constexpr Index kMostEntries = 1 << 20;      // Of the table.
constexpr double kMostGridCutoff = 100;      // Beyond, products with the φ(Pᵢ) could underflow.
constexpr double kSpacingTolerance = 1e-13;  // Of an even axis, relative to its extent.

// The bits of the exponent that the factors may use, each way.
template <class T>
constexpr double kRangeBits = sizeof(T) == 4 ? 112 : 700;

// 2^bits, held in range. A factor that this changes belongs to a sample of weight zero.
template <class T>
SPD_INLINE Lanes<kBlock, T> bounded_factor(const Block& bits) {
  constexpr double kHalf = 0.5 * kRangeBits<T>;
  return convert<T>(exp2_in_range(max(min(bits, kHalf), -kHalf)));
}

// The rate at which the last entry of √steepness Wᵢ (x - xᵢ) grows along the grid's last axis.
double rate_along(const Model& model, Index i) {
  const int last = model.samples().d - 1;
  return std::sqrt(steepness_of(model.bandwidth)) * model.kernel->whitener(i, last, last) *
         model.samples().last_axis_factor();
}

// The part of that entry, at the axis's start, that is the same on every line.
double offset_along(const Model& model, const GridTables& tables, Index i) {
  const int last = model.samples().d - 1;
  return std::sqrt(steepness_of(model.bandwidth)) * model.kernel->whitener(i, last, last) *
         (tables.origin[last] - model.samples().point(i)[last]);
}

}  // namespace

std::unique_ptr<GridTables> GridTables::create(const Model& model, const Axes& axes,
                                               bool in_float32) {
  const Samples& samples = model.samples();
  const std::span<const double> axis = axes.back();
  const Index n = samples.n, length = std::ssize(axis);
  Index lines = 1;
  for (int k = 0; k + 1 < samples.d; ++k) lines *= std::ssize(axes[k]);
  if (length < kBlock || lines < kLeastLines || n * length > kMostEntries || !model.is_gaussian() ||
      model.cutoff(Model::kFullPrecision) > kMostGridCutoff) {
    return nullptr;
  }
  const bool is_sheared = model.kernel->is_shaped() || samples.mixes_axes();
  const double extent = axis.back() - axis.front();
  for (Index k = 0; is_sheared && k < length; ++k) {
    const double error = (axis[k] - axis[0]) - k * (extent / (length - 1));
    if (std::abs(error) > kSpacingTolerance * std::abs(extent) / length * kBlock) return nullptr;
  }

  auto tables = std::make_unique<GridTables>();
  tables->length = length, tables->blocks = ceil_div(length, kBlock);
  tables->is_sheared = is_sheared;
  std::vector<Block> corner;
  for (const auto& each : axes) corner.emplace_back(each[0]);
  samples.whiten(corner.data());
  for (const Block& coordinate : corner) tables->origin.push_back(coordinate[0]);

  const Index padded = ceil_div(tables->blocks, kRegister) * kRegister;
  tables->along_bits.resize(n * padded);
  for (Index b = 0; b < padded; ++b) {
    const Block places = Block::load(&axis[tables->position(b)]) - axis[0];
    const double anchor = 0.5 * (lane_min(places) + lane_max(places));
    const Block u = places - anchor;
    tables->anchors.push_back(anchor);
    if (b == 0) tables->offsets = u;
    for (Index i = 0; i < n; ++i) {
      const double rate = rate_along(model, i);
      const double offset = offset_along(model, *tables, i) + rate * anchor;
      const Block bits = -(rate * u) * (2 * offset + rate * u);
      tables->along_bits[i * padded + b] = lane_max(abs(bits));
      if (b >= tables->blocks) continue;
      tables->along.push_back(bounded_factor<double>(bits));
      if (in_float32) tables->along_float.push_back(bounded_factor<float>(bits));
    }
  }
  const double* rows = model.table->rows.data();
  if (in_float32) tables->rows_float.assign(rows, rows + n * model.table->stride);
  return tables;
}

template <class T>
void GridWeights::start_line(const QueryBlock& block, Index index, Line<T>& line) {
  const Samples& samples = model_.samples();
  const Kernel& kernel = *model_.kernel;
  const Index n = samples.n, padded = std::ssize(tables_.anchors);
  const int last = samples.d - 1;
  line.index = index;
  line.anchored.resize(n * padded), line.is_sound.resize(padded);
  line.shear.resize(tables_.is_sheared ? n : 0), parabolas_.resize(n), x_.resize(samples.d);
  store_lane(block.x.data(), samples.d, 0, x_.data());

  const double root = std::sqrt(block.steepness), reach = std::abs(tables_.offsets[0]);
  for (Index i = 0; i < n; ++i) {
    double top = kernel.amplitudes[i];
    for (int k = 0; k < last; ++k) top -= std::pow(root * kernel.whitened(x_.data(), i, k), 2);
    const double offset = root * kernel.whitened(x_.data(), i, last), rate = rate_along(model_, i);
    const double slope =
        tables_.is_sheared ? -2 * rate * (offset - offset_along(model_, tables_, i)) : 0;
    parabolas_[i] = {top, offset, rate, std::abs(slope) * reach};
    if (tables_.is_sheared) line.shear[i] = bounded_factor<T>(slope * tables_.offsets);
  }

  // The lanes are now the blocks of the line.
  using Anchors = Lanes<kRegister>;
  const double cutoff = model_.cutoff(std::numeric_limits<T>::digits);
  for (Index b = 0; b < padded; b += kRegister) {
    const Anchors t = Anchors::load(&tables_.anchors[b]);
    // A sample's log-weight at the anchors, and the most that it changes within their blocks.
    const auto at_anchors = [&](Index i) {
      const auto [top, offset, rate, shear_bits] = parabolas_[i];
      const Anchors z = offset + rate * t;
      return std::pair(top - z * z,
                       Anchors::load(&tables_.along_bits[i * padded + b]) + shear_bits);
    };
    Anchors assured = model_.process ? 0.0 : -kInfinity, highest = assured;
    for (Index i = 0; i < n && !model_.process; ++i) {
      const auto [level, change] = at_anchors(i);
      assured = max(level - change, assured), highest = max(level + change, highest);
    }
    const Anchors origin = model_.process ? 0.0 : highest - kRangeBits<T>;
    Mask<kRegister> sound = ~std::uint64_t{0};
    for (Index i = 0; i < n; ++i) {
      const auto [level, change] = at_anchors(i);
      const Mask<kRegister> matters = level + change > assured - cutoff;
      sound &=
          ~matters | ((change < 0.5 * kRangeBits<T>)&(level - change - origin > -kRangeBits<T>));
      const Anchors weight = keep(matters, exp2_in_range(max(level - origin, -kRangeBits<T>)));
      convert<T>(weight).store(&line.anchored[i * padded + b]);
    }
    keep(sound, Anchors(1.0)).store(&line.is_sound[b]);
  }
}

template <class T>
SPD_INLINE bool GridWeights::sum_block(QueryBlock& block, Line<T>& line,
                                       const Lanes<kBlock, T>* __restrict along, const T* rows,
                                       Lanes<kBlock, T>* sums, Lanes<kBlock, T>& total) {
  const Index n = model_.samples().n, q = model_.table->stride;
  const Index index = block.start / tables_.length;
  const Index b = ceil_div(block.start - index * tables_.length, kBlock);
  if (index != line.index) {
    const Index start = block.start;
    block.move_to(index * tables_.length, kBlock);
    block.load();
    start_line(block, index, line);
    block.move_to(start, kBlock);
  }
  if (line.is_sound[b] == 0) return false;

  const Index padded = std::ssize(tables_.anchors);
  const T* anchored = &line.anchored[b];
  const Lanes<kBlock, T>* __restrict shear = tables_.is_sheared ? line.shear.data() : nullptr;
  Lanes<kBlock, T> weights[kLeaf], mass = total;
  along += b * n;
  for (Index begin = 0; begin < n; begin += kLeaf) {
    const int count = filled(kLeaf, begin, n);
    for (Index j = 0, i = begin; j < count; ++j, ++i) {
      weights[j] = (shear ? along[i] * shear[i] : along[i]) * anchored[i * padded];
      mass += weights[j];
    }
    if (q > 1000) checkpoint();
    accumulate(weights, rows + begin * q, q, count, sums);
  }
  total = mass;
  return true;
}

bool GridWeights::sum(QueryBlock& block, Block* sums, Block& total) {
  return sum_block(block, line_, tables_.along.data(), model_.table->rows.data(), sums, total);
}

bool GridWeights::sum(QueryBlock& block, FloatBlock* sums, FloatBlock& total) {
  return !tables_.rows_float.empty() && sum_block(block, float_line_, tables_.along_float.data(),
                                                  tables_.rows_float.data(), sums, total);
}

}  // namespace spd
