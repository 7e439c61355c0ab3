#include "regression/weights/local_linear.h"

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"
#include "means/packed.h"
#include "regression/weights/pruned.h"

namespace spd {
namespace {

constexpr double kTrustedSquare = 6;  // A z² that is trusted however few the samples are.
// A variance this small, within the unit ball, may be only rounding.
constexpr double kLeastVariance = 1e-9;

template <int W>
class SlopeSolver {
 public:
  explicit SlopeSolver(int d) : matrix_(d), cholesky_(d), spectrum_(d), offset_(d), slope_(d) {}

  void solve(const Block* covariance, const Block* offset, const Block& trusted, Block* slope) {
    const int d = matrix_.p();
    read_packed(covariance, kBlock, matrix_, [&](int first) {
      const auto part = [&](const Block& block) { return Lanes<W>::load(block.data() + first); };
      for (int k = 0; k < d; ++k) offset_[k] = part(offset[k]), slope_[k] = 0.0;
      // Lane by lane, so that a result does not depend on the queries beside it.
      cholesky_.factor(matrix_);
      const Lanes<W> norm = 1.0 / cholesky_.scale;
      Lanes<W> square = 0.0;
      for (int i = 0; i < d; ++i) {
        Lanes<W> z = 0.0;
        for (int k = 0; k <= i; ++k) z += cholesky_.whitener(i, k) * offset_[k];
        square += z * z * norm;
        for (int k = 0; k <= i; ++k) slope_[k] += cholesky_.whitener(i, k) * (z * norm);
      }
      const Mask<W> plain =
          (square <= part(trusted)) & (cholesky_.smallest_bound() > 1e4 * kLeastVariance);
      if (!all(plain)) fade(~plain, part(trusted));
      for (int k = 0; k < d; ++k) slope_[k].store(slope[k].data() + first);
    });
  }

 private:
  void fade(const Mask<W>& wanted, const Lanes<W>& trusted) {
    const int d = matrix_.p();
    spectrum_.decompose(matrix_);
    for (Lanes<W>& entry : slope_) entry = keep(~wanted, entry);
    for (int k = 0; k < d; ++k) {
      Lanes<W> along = 0.0;
      for (int i = 0; i < d; ++i) along += spectrum_.vectors(i, k) * offset_[i];
      const Lanes<W> variance = spectrum_.values[k];
      const Lanes<W> trust = min(trusted * variance / (along * along), 1.0);
      const Lanes<W> doubt = kLeastVariance * kLeastVariance / (variance * variance);
      const Lanes<W> step = keep(wanted & (variance > 1e-5 * kLeastVariance),
                                 along / variance * trust * trust / (1.0 + doubt * doubt));
      for (int i = 0; i < d; ++i) slope_[i] += spectrum_.vectors(i, k) * step;
    }
  }

  Matrices<W> matrix_;
  Cholesky<W> cholesky_;
  Spectrum<W> spectrum_;
  std::vector<Lanes<W>> offset_, slope_;
};

// Adds Σ w u to the first d moments and Σ w u uᵀ to the rest, where u = point - centre.
// One register at a time, so that for a small d every sum stays in one.
template <class Dimension>
void add_moments(Dimension d, const Block* weights, const double* points, int count,
                 const Block* centre, Block* moments) {
  using Number = Lanes<kRegister>;
  const Index size = d + packed_size(d);
  const auto add = [&](Number* __restrict sums, Number* __restrict u) {
    for (int first = 0; first < kBlock; first += kRegister) {
      const auto part = [&](const Block& block) { return Number::load(block.data() + first); };
      for (Index k = 0; k < size; ++k) sums[k] = part(moments[k]);
      for (int j = 0; j < count; ++j) {
        for (int a = 0, k = d; a < d; ++a) {
          u[a] = points[j * d + a] - part(centre[a]);
          const Number weighted = part(weights[j]) * u[a];
          sums[a] += weighted;
          for (int b = 0; b <= a; ++b) sums[k++] += weighted * u[b];
        }
      }
      for (Index k = 0; k < size; ++k) sums[k].store(moments[k].data() + first);
    }
  };
  if constexpr (std::is_same_v<Dimension, int>) {
    std::vector<Number> room(size + d);
    add(room.data(), room.data() + size);
  } else {
    Number sums[d * (d + 3) / 2], u[d];
    add(sums, u);
  }
}

}  // namespace

LocalLinear::LocalLinear(const Samples& samples)
    : samples_(samples),
      centre_(samples.d),
      moments_(samples.d + packed_size(samples.d)),
      offset_(samples.d),
      slope_(samples.d),
      stretch_(samples.d) {
  with_width(samples.d, kBlock, [&]<int W>() {
    solve_ = std::bind_front(&SlopeSolver<W>::solve, std::make_shared<SlopeSolver<W>>(samples.d));
  });
}

void LocalLinear::fit(PrunedWeights& kernel_weights, const Block* x) {
  const int d = samples_.d;
  std::ranges::fill(centre_, 0.0);
  Block squares = 0.0;
  const Block norm =
      1.0 / kernel_weights.for_each_leaf([&](Index begin, int count, const Block* w) {
        accumulate(w, samples_.point(begin), d, count, centre_.data());
        for (int j = 0; j < count; ++j) squares += w[j] * w[j];
      });
  for (Block& coordinate : centre_) coordinate *= norm;

  // Moments about the rounded mean, whose own error is then the first moment.
  std::ranges::fill(moments_, 0.0);
  kernel_weights.for_each_leaf([&](Index begin, int count, const Block* w) {
    if (d > 16) checkpoint();
    with_dimension(d, [&](auto size) {
      add_moments(size, w, samples_.point(begin), count, centre_.data(), moments_.data());
    });
  });
  for (Block& moment : moments_) moment *= norm;
  Block *drift = moments_.data(), *covariance = drift + d;
  Block widest = 0.0, size = 1e-250;
  for (int a = 0, k = 0; a < d; ++a) {
    offset_[a] = x[a] - centre_[a] - drift[a];
    for (int b = 0; b <= a; ++b) covariance[k++] -= drift[a] * drift[b];
    widest = max(covariance[k - 1], widest);
  }
  // An axis in much smaller units is stretched towards the others, and one along which the samples
  // differ only by rounding is left out. Then x and the samples are brought within a unit ball.
  for (int a = 0; a < d; ++a) {
    const Block variance = covariance[packed_index(a, a)], rounding = 8 * kEpsilon * centre_[a];
    stretch_[a] = keep(variance > rounding * rounding + 1e-100 * widest,
                       max(sqrt(1e-3 * widest / variance), 1.0));
    size += stretch_[a] * stretch_[a] * (variance + offset_[a] * offset_[a]);
  }
  const Block shrink = 1.0 / sqrt(size);
  for (int a = 0, k = 0; a < d; ++a) {
    stretch_[a] *= shrink;
    offset_[a] *= stretch_[a];
    for (int b = 0; b <= a; ++b, ++k) covariance[k] = covariance[k] * stretch_[a] * stretch_[b];
  }
  const Block trusted = max(1.0 / (squares * norm * norm), kTrustedSquare);
  solve_(covariance, offset_.data(), trusted, slope_.data());
  intercept_ = 1.0;
  for (int a = 0; a < d; ++a) {
    slope_[a] *= stretch_[a];
    intercept_ -= drift[a] * slope_[a];
  }
}

const Block* LocalLinear::adjust(Index begin, int count, const Block* weights) {
  const double* points = samples_.point(begin);
  const Block* __restrict centre = centre_.data(), * __restrict slope = slope_.data();
  with_dimension(samples_.d, [&](auto d) {
    for (int j = 0; j < count; ++j) {
      Block factor = intercept_;
      for (int k = 0; k < d; ++k) factor += (points[j * d + k] - centre[k]) * slope[k];
      adjusted_[j] = weights[j] * factor;
    }
  });
  return adjusted_;
}

}  // namespace spd
