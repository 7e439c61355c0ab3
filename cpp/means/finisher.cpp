#include "means/finisher.h"

#include <optional>

#include "linalg/batched/exponential.h"
#include "spd/reader.h"

namespace spd {
namespace {

constexpr double kExtrapolationLimit = 1e6;
// A sum of powers may be this much worse conditioned than the mean that it stands for.
constexpr double kTolerableLoss = 1e3;

template <int W>
class FinisherOnLanes : public Finisher {
 public:
  FinisherOnLanes(const Transform& transform, bool extrapolates)
      : transform_(transform),
        extrapolates_(extrapolates),
        is_out_of_range_(transform.is_out_of_range()),
        matrix_(transform.p),
        scratch_(transform.p),
        spectrum_(transform.p) {
    const double t = std::abs(transform.generator.power);
    if (t > 1) worst_condition_ = std::min(1e12, std::pow(kTolerableLoss, t / (t - 1)));
    if (transform.form == Form::kInverse) cholesky_.emplace(transform.p);
    if (extrapolates) {
      const double log_scale = std::log(transform.scale);
      lowest_ = std::log(std::max(transform.smallest / kExtrapolationLimit, kSmallest)) - log_scale;
      highest_ = std::log(std::min(transform.largest * kExtrapolationLimit, 1e308)) - log_scale;
      widest_ = std::log(0.5 * condition_limit(transform.p));
    }
  }

  Mask<kBlock> write(const Block* sums, const Block& total, int lanes, double* stack) override {
    if (is_out_of_range_) return ~std::uint64_t{0};
    const Block norm = 1.0 / total;
    Block doubtful = 0.0;
    for (int first = 0; first < lanes; first += W) {
      const Lanes<W> factor = Lanes<W>::load(norm.data() + first);
      matrix_.unpack([&](Index k) { return Lanes<W>::load(sums[k].data() + first) * factor; });
      Lanes<W>::from_bits(invert()).store(doubtful.data() + first);
      matrix_.store(stack, first, filled(W, first, lanes));
    }
    return doubtful.bits();
  }

 private:
  Mask<W> invert() {
    const double t = transform_.generator.power, scale = transform_.scale;
    switch (transform_.form) {
      case Form::kCustom:
        break;
      case Form::kIdentity:
        matrix_ *= scale;
        break;
      case Form::kInverse:
        cholesky_->factor(matrix_);
        cholesky_->invert(matrix_);
        matrix_ *= scale;
        break;
      case Form::kLogarithm:
        if (extrapolates_) confine();
        expm(matrix_, scale, spectrum_, scratch_);
        break;
      case Form::kNearLogarithm:
        spectrum_.decompose(matrix_);
        spectrum_.compose(matrix_,
                          [&](auto& sum) { return exp(log1p(t * sum) * (1 / t)) * scale; });
        break;
      case Form::kPower:
        spectrum_.decompose(matrix_);
        const Mask<W> sound = spectrum_.smallest() * worst_condition_ > spectrum_.largest();
        spectrum_.compose(matrix_, [&](auto& sum) {
          return (t == 0.5 ? sum * sum : t == 2 ? sqrt(sum) : pow(sum, 1 / t)) * scale;
        });
        if (std::abs(t) > 1) return ~sound;
    }
    return 0;
  }

  // Brings the eigenvalues of a logarithm within the limits.
  void confine() {
    const int p = matrix_.p();
    Lanes<W> mean = 0.0;
    for (int i = 0; i < p; ++i) mean += matrix_(i, i) * (1.0 / p);
    const Lanes<W> radius = sqrt(max(matrix_.inner(matrix_) - p * mean * mean, 0.0));
    if (all((mean - radius > lowest_) & (mean + radius < highest_) & (2.0 * radius < widest_)))
      return;
    spectrum_.decompose(matrix_);
    const Lanes<W> floor = max(min(spectrum_.largest(), highest_) - widest_, lowest_);
    spectrum_.compose(matrix_, [&](auto& value) { return max(min(value, highest_), floor); });
  }

  const Transform& transform_;
  const bool extrapolates_, is_out_of_range_;
  double worst_condition_ = kInfinity, lowest_ = 0, highest_ = 0, widest_ = 0;
  Matrices<W> matrix_, scratch_;
  Spectrum<W> spectrum_;
  std::optional<Cholesky<W>> cholesky_;
};

}  // namespace

std::unique_ptr<Finisher> Finisher::create(const Transform& transform, Index count,
                                           bool extrapolates) {
  std::unique_ptr<Finisher> result;
  with_width(transform.p, count, [&]<int W>() {
    result = std::make_unique<FinisherOnLanes<W>>(transform, extrapolates);
  });
  return result;
}

}  // namespace spd
