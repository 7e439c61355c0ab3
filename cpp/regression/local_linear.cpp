#include "regression/local_linear.h"

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"
#include "means/accumulate.h"

namespace spd {
namespace {

constexpr double kFade = 1e-9;  // Of a variance, relative to the mean squared distance from x.
constexpr double kMostStretch = 1e50;  // Squares of stretched coordinates must stay finite.

template <int W>
class Solver {
 public:
  explicit Solver(int d) : matrix_(d), faded_(d), cholesky_(d), spectrum_(d), offset_(d) {}

  void solve(const Block* covariance, const Block* offset, Block* slope) {
    const int d = matrix_.p();
    for (int first = 0; first < kBlock; first += W) {
      const auto part = [&](const Block& block) { return Lanes<W>::load(block.data() + first); };
      matrix_.unpack([&](Index k) { return part(covariance[k]); });
      Lanes<W> size = 1e-250;
      for (int k = 0; k < d; ++k) {
        offset_[k] = part(offset[k]);
        size += matrix_(k, k) + offset_[k] * offset_[k];
      }
      const Lanes<W> shrink = 1.0 / size;
      matrix_ *= shrink;
      cholesky_.factor(matrix_);
      // Lane by lane, so that a result does not depend on the queries beside it.
      const Mask<W> plain =
          cholesky_.smallest_bound() > 1e4 * kFade;  // The fade is below rounding.
      if (!all(plain)) {
        spectrum_.decompose(matrix_);
        spectrum_.compose(faded_, [](const Lanes<W>& variance) {
          const Lanes<W> kept = keep(variance > 1e-5 * kFade, variance), square = kept * kept;
          return kept * square / (square * square + kFade * kFade * kFade * kFade);
        });
      }
      if (any(plain)) cholesky_.invert(matrix_);
      for (int i = 0; i < d; ++i) {
        Lanes<W> sum = 0.0;
        for (int k = 0; k < d; ++k)
          sum += select(plain, matrix_(i, k), faded_(i, k)) * (offset_[k] * shrink);
        sum.store(slope[i].data() + first);
      }
    }
  }

 private:
  Matrices<W> matrix_, faded_;
  Cholesky<W> cholesky_;
  Spectrum<W> spectrum_;
  std::vector<Lanes<W>> offset_;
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

LocalLinear::LocalLinear(const Design& design)
    : design_(design),
      centre_(design.d),
      moments_(design.d + packed_size(design.d)),
      offset_(design.d),
      slope_(design.d) {
  const double widest = std::ranges::max(design.spreads);
  for (double spread : design.spreads) {
    stretch_.push_back(spread > 0 ? std::clamp(0.03 * widest / spread, 1.0, kMostStretch) : 1.0);
  }
  with_width(design.d, kBlock, [&]<int W>() {
    solve_ = std::bind_front(&Solver<W>::solve, std::make_shared<Solver<W>>(design.d));
  });
}

void LocalLinear::fit(Neighbourhood& neighbourhood) {
  const int d = design_.d;
  // A slope can magnify the rounding of a sum, which must then not depend on the walk's order.
  neighbourhood.sort_leaves();
  std::ranges::fill(centre_, 0.0);
  const Block norm = 1.0 / neighbourhood.for_each_leaf([&](Index begin, int count, const Block* w) {
    accumulate(w, design_.point(begin), d, count, centre_.data());
  });
  for (Block& coordinate : centre_) coordinate *= norm;

  // Moments about the rounded mean, whose own error is then the first moment.
  std::ranges::fill(moments_, 0.0);
  neighbourhood.for_each_leaf([&](Index begin, int count, const Block* w) {
    if (d > 16) checkpoint();
    with_dimension(d, [&](auto size) {
      add_moments(size, w, design_.point(begin), count, centre_.data(), moments_.data());
    });
  });
  for (Block& moment : moments_) moment *= norm;
  Block *drift = moments_.data(), *covariance = drift + d;
  for (int a = 0, k = 0; a < d; ++a) {
    const Block offset = (neighbourhood.probe.x[a] - centre_[a] - drift[a]) * stretch_[a];
    offset_[a] = max(min(offset, 1e100), -1e100);
    for (int b = 0; b <= a; ++b, ++k) {
      covariance[k] = (covariance[k] - drift[a] * drift[b]) * (stretch_[a] * stretch_[b]);
    }
  }
  solve_(covariance, offset_.data(), slope_.data());
  intercept_ = 1.0;
  for (int a = 0; a < d; ++a) {
    slope_[a] *= stretch_[a];
    intercept_ -= drift[a] * slope_[a];
  }
}

const Block* LocalLinear::adjust(Index begin, int count, const Block* weights) {
  const double* points = design_.point(begin);
  const Block* __restrict centre = centre_.data(), * __restrict slope = slope_.data();
  with_dimension(design_.d, [&](auto d) {
    for (int j = 0; j < count; ++j) {
      Block factor = intercept_;
      for (int k = 0; k < d; ++k) factor += (points[j * d + k] - centre[k]) * slope[k];
      adjusted_[j] = weights[j] * factor;
    }
  });
  return adjusted_;
}

}  // namespace spd
