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
  return convert<T>(exp2_in_range(max(min(bits, kRangeBits<T>), -kRangeBits<T>)));
}

// The weights and the sums of 3 x 3 matrices in one pass, on as many lanes as registers allow.
template <bool Sheared, class T, class Numbers>
void sum_six(const T* anchored, Index stride, const Numbers* along, const Numbers* shear,
             const T* rows, Index n, Numbers* sums, Numbers& total) {
  constexpr int kStep = kRegisterFile / 16 * Numbers::kStep;
  using Part = Lanes<kStep, T>;
  for (int at = 0; at < kBlock; at += kStep) {
    Part held[6], mass = Part::load(total.data() + at);
    _Pragma("GCC unroll 6") for (int c = 0; c < 6; ++c) held[c] = Part::load(sums[c].data() + at);
    for (Index i = 0; i < n; ++i) {
      Part weight = anchored[i * stride];
      if constexpr (Sheared) weight *= Part::load(shear[i].data() + at);
      weight *= Part::load(along[i].data() + at);
      mass += weight;
      _Pragma("GCC unroll 6") for (int c = 0; c < 6; ++c) held[c] += weight * rows[6 * i + c];
    }
    _Pragma("GCC unroll 6") for (int c = 0; c < 6; ++c) held[c].store(sums[c].data() + at);
    mass.store(total.data() + at);
  }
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
  tables->is_sheared = is_sheared, tables->cutoff = model.cutoff(0);
  std::vector<Block> corner;
  for (const auto& each : axes) corner.emplace_back(each[0]);
  samples.whiten(corner.data());
  for (Index i = 0, last = samples.d - 1; i < n; ++i) {
    const double root =
        std::sqrt(steepness_of(model.bandwidth)) * model.kernel->whitener(i, last, last);
    tables->rates.push_back(root * samples.last_axis_factor());
    tables->plain_offsets.push_back(root * (corner[last][0] - samples.point(i)[last]));
  }

  const Index padded = ceil_div(tables->blocks, kRegister) * kRegister;
  tables->along_bits.resize(n * padded);
  for (Index b = 0; b < padded; ++b) {
    const Block places = Block::load(&axis[tables->position(b)]) - axis[0];
    const double anchor = 0.5 * (lane_min(places) + lane_max(places));
    const Block u = places - anchor;
    tables->anchors.push_back(anchor);
    if (b == 0) tables->offsets = u;
    for (Index i = 0; i < n; ++i) {
      const double rate = tables->rates[i];
      const double offset = tables->plain_offsets[i] + rate * anchor;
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
GridWeights<T>::GridWeights(const Model& model, const GridTables& tables)
    : model_(model),
      tables_(tables),
      parabolas_(model.samples().n),
      anchored_(tables.along_bits.size()),
      shear_(tables.is_sheared ? model.samples().n : 0),
      is_sound_(tables.anchors.size()),
      x_(model.samples().d) {}

template <class T>
void GridWeights<T>::start_line(QueryBlock& block) {
  const Kernel& kernel = *model_.kernel;
  const Index n = kernel.samples.n, padded = std::ssize(tables_.anchors), start = block.start;
  block.move_to(line_ = start - start % tables_.length, kBlock);
  block.load();
  block.move_to(start, kBlock);
  store_lane(block.x.data(), kernel.samples.d, 0, x_.data());

  const double steepness = block.steepness, root = std::sqrt(steepness);
  with_dimension(kernel.samples.d, [&](auto d) {
    for (Index i = 0; i < n; ++i) {
      double square = 0;
      for (int k = 0; k + 1 < d; ++k) square += std::pow(kernel.whitened(x_.data(), i, k), 2);
      parabolas_[i] = {kernel.amplitudes[i] - steepness * square, tables_.plain_offsets[i], 0};
      if (!tables_.is_sheared) continue;
      parabolas_[i].offset = root * kernel.whitened(x_.data(), i, d - 1);
      const double slope = 2 * tables_.rates[i] * (tables_.plain_offsets[i] - parabolas_[i].offset);
      parabolas_[i].shear_bits = std::abs(slope * tables_.offsets[0]);
      shear_[i] = bounded_factor<T>(slope * tables_.offsets);
    }
  });

  // The lanes are now the blocks of the line.
  using Anchors = Lanes<kRegister>;
  constexpr double kRange = kRangeBits<T>;
  const double cutoff = tables_.cutoff + std::numeric_limits<T>::digits;
  for (Index b = 0; b < padded; b += kRegister) {
    const Anchors t = Anchors::load(&tables_.anchors[b]);
    // A sample's log-weight at the anchors, and the most that it changes within their blocks.
    const auto at_anchors = [&](Index i) {
      const auto [top, offset, shear_bits] = parabolas_[i];
      const Anchors z = offset + tables_.rates[i] * t;
      return std::pair(top - z * z,
                       Anchors::load(&tables_.along_bits[i * padded + b]) + shear_bits);
    };
    Anchors assured = model_.process ? 0.0 : -kInfinity, highest = assured;
    for (Index i = 0; i < n && !model_.process; ++i) {
      const auto [level, change] = at_anchors(i);
      assured = max(level - change, assured), highest = max(level + change, highest);
    }
    const Anchors origin = model_.process ? 0.0 : highest - kRange;
    Anchors excess = 0.0;  // Of any factor or product beyond the range.
    for (Index i = 0; i < n; ++i) {
      const auto [level, change] = at_anchors(i);
      const Mask<kRegister> matters = level + change > assured - cutoff;
      // A product that underflows must stay negligible even after the next factor.
      const Anchors lowest = min(level, assured - cutoff - change);
      excess = max(keep(matters, max(change, origin - lowest) - kRange), excess);
      const Anchors weight = keep(matters, exp2_in_range(max(level - origin, -kRange)));
      convert<T>(weight).store(&anchored_[i * padded + b]);
    }
    keep(excess == 0.0, Anchors(1.0)).store(&is_sound_[b]);
  }
}

template <class T>
bool GridWeights<T>::sum(QueryBlock& block, Numbers* sums, Numbers& total) {
  if (line_ < 0 || block.start >= line_ + tables_.length) start_line(block);
  const Index b = ceil_div(block.start - line_, kBlock);
  if (is_sound_[b] == 0) return false;

  const Index n = model_.samples().n, q = model_.table->stride,
              padded = std::ssize(tables_.anchors);
  const auto [along, rows] = [&] {
    if constexpr (sizeof(T) == 4)
      return std::pair(&tables_.along_float[b * n], tables_.rows_float.data());
    else
      return std::pair(&tables_.along[b * n], model_.table->rows.data());
  }();
  if (q == 6) {
    (tables_.is_sheared ? sum_six<true, T, Numbers>
                        : sum_six<false, T, Numbers>)(&anchored_[b], padded, along, shear_.data(),
                                                      rows, n, sums, total);
    return true;
  }
  Numbers weights[kLeaf];
  for (Index begin = 0; begin < n; begin += kLeaf) {
    const int count = filled(kLeaf, begin, n);
    for (Index j = 0, i = begin; j < count; ++j, ++i) {
      const Numbers anchored = anchored_[i * padded + b];
      total += weights[j] = (tables_.is_sheared ? anchored * shear_[i] : anchored) * along[i];
    }
    if (q > 1000) checkpoint();
    accumulate(weights, rows + begin * q, q, count, sums);
  }
  return true;
}

template class GridWeights<double>;
template class GridWeights<float>;

}  // namespace spd
