#include "regression/baseline.h"

#include "means/packed.h"
#include "spd/reader.h"

namespace spd {
namespace {

constexpr Index kLargestPlane = 1 << 20;

template <int W>
BlockStep baseline_step(const Array& baselines) {
  const int p = baselines.columns();
  return [root = Reader<W>(baselines), spectrum = Spectrum<W>(p), cholesky = Cholesky<W>(p),
          matrix = Matrices<W>(p),
          scratch = Matrices<W>(p)](QueryBlock& block, Block* packed) mutable {
    update_packed(packed, block.lanes, matrix, [&](int first) {
      root.definite(block.start + first, spectrum);
      spectrum.compose(root.matrix, [](const Lanes<W>& value) { return sqrt(value); });
      congruence(root.matrix, matrix, scratch);
      cholesky.factor(matrix);
      const Mask<W> singular = ~is_definite(matrix, cholesky);
      if (!any(singular) || first + first_lane(singular) >= block.lanes) return;
      throw std::invalid_argument(
          "baseline is so unlike the samples that a prediction is singular to working precision");
    });
  };
}

}  // namespace

BlockStep restore_baselines(const Array& baselines) {
  BlockStep step;
  with_width(baselines.columns(), baselines.count(),
             [&]<int W>() { step = baseline_step<W>(baselines); });
  return step;
}

SeparableBaseline::SeparableBaseline(const ViewingFactors& factors, const Axes* axes)
    : factors_(factors) {
  if (!axes) return;
  const auto l = (*axes)[0], a = (*axes)[1], b = (*axes)[2];
  const Index width = std::ssize(b), plane = std::ssize(a) * width;
  if (l.size() < 4 || plane < kBlock || plane > kLargestPlane) return;
  plane_ = plane;
  Block lab[3] = {0.0, 0.0, 0.0};
  for (Index start = 0; start < std::ssize(l); start += kBlock) {
    std::copy_n(&l[start], filled(kBlock, start, std::ssize(l)), lab[0].data());
    const Block root = ciede2000_root(lab, factors).ll;
    lightness_.insert(lightness_.end(), root.data(), root.data() + kBlock);
  }
  for (Buffer* table : {&aa_, &ab_, &bb_}) *table = Buffer(plane + kBlock);
  for (Index start = 0, i = 0, j = 0; start < plane; start += kBlock) {
    for (int lane = 0; lane < filled(kBlock, start, plane); ++lane) {
      lab[1][lane] = a[i], lab[2][lane] = b[j];
      if (++j == width) j = 0, ++i;
    }
    const Ciede2000Metric root = ciede2000_root(lab, factors);
    root.aa.store(&aa_[start]), root.ab.store(&ab_[start]), root.bb.store(&bb_[start]);
  }
  roots_ = {lightness_, {&aa_[0], &aa_[plane]}, {&ab_[0], &ab_[plane]}, {&bb_[0], &bb_[plane]}};
}

template <class T>
void SeparableBaseline::restore(QueryBlock& block, Lanes<kBlock, T>* packed) const {
  const Index plane = plane_ ? block.start / plane_ : 0, place = block.start - plane * plane_;
  Ciede2000Metric root;
  if (place + kBlock <= plane_) {
    const auto of = [&](int k) { return Block::load(&roots_[k][place]); };
    root = {roots_[0][plane], of(1), of(2), of(3)};
  } else if (plane_) {
    for (int lane = 0; lane < kBlock; ++lane) {
      const Index i = block.start + std::min(lane, block.lanes - 1), j = i % plane_;
      root.ll[lane] = roots_[0][i / plane_];
      root.aa[lane] = roots_[1][j], root.ab[lane] = roots_[2][j], root.bb[lane] = roots_[3][j];
    }
  } else {
    block.load();
    root = ciede2000_root(block.given.data(), factors_);
  }
  constexpr int kStep = Lanes<kBlock, T>::kStep;
  for (int at = 0; at < kBlock; at += kStep) {
    const auto of = [&](const Block& x) { return convert<T>(Lanes<kStep>::load(x.data() + at)); };
    const auto r = [&](int k) { return Lanes<kStep, T>::load(packed[k].data() + at); };
    const auto l = of(root.ll), aa = of(root.aa), ab = of(root.ab), bb = of(root.bb);
    const auto la = l * r(1), lb = l * r(3);
    const auto top_a = aa * r(2) + ab * r(4), top_b = aa * r(4) + ab * r(5);
    const auto low_a = ab * r(2) + bb * r(4), low_b = ab * r(4) + bb * r(5);
    (l * l * r(0)).store(packed[0].data() + at);
    (la * aa + lb * ab).store(packed[1].data() + at);
    (top_a * aa + top_b * ab).store(packed[2].data() + at);
    (la * ab + lb * bb).store(packed[3].data() + at);
    (top_a * ab + top_b * bb).store(packed[4].data() + at);
    (low_a * ab + low_b * bb).store(packed[5].data() + at);
  }
}

template void SeparableBaseline::restore(QueryBlock&, Block*) const;
template void SeparableBaseline::restore(QueryBlock&, Lanes<kBlock, float>*) const;

}  // namespace spd
