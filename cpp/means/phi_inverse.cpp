#include "means/phi_inverse.h"

#include <optional>

#include "linalg/batched/exponential.h"
#include "spd/reader.h"

namespace spd {
namespace {

constexpr double kExtrapolationLimit = 1e6;
// A sum of powers may be this much worse conditioned than the mean that it stands for.
constexpr double kTolerableLoss = 1e3;

template <int W>
class PhiInverseOnLanes : public PhiInverse {
 public:
  PhiInverseOnLanes(const PhiTable& table, bool extrapolates)
      : table_(table),
        is_out_of_range_(table.is_out_of_range()),
        matrix_(table.p),
        scratch_(table.p),
        spectrum_(table.p) {
    const double t = std::abs(table.generator.power);
    if (t > 1) worst_condition_ = std::min(1e12, std::pow(kTolerableLoss, t / (t - 1)));
    if (table.form == Form::kInverse) cholesky_.emplace(table.p);
    if (extrapolates) {
      const double log_scale = std::log(table.scale);
      bounds_.lowest = std::log(table.smallest / kExtrapolationLimit) - log_scale;
      bounds_.highest = std::log(table.largest * kExtrapolationLimit) - log_scale;
      // Variables in different units spread the eigenvalues without making a matrix singular.
      bounds_.widest = std::log(std::max(0.5 * condition_limit(table.p), 1e6 * table.unit_ratio));
    }
  }

  Mask<kBlock> apply(Block* sums, const Block& total, int lanes) override {
    if (is_out_of_range_) return ~std::uint64_t{0};
    const Form form = table_.form;
    const Block norm = (form == Form::kIdentity ? table_.scale : 1.0) / total;
    for (Index k = 0, size = packed_size(table_.p); k < size; ++k) sums[k] *= norm;
    if (form == Form::kIdentity || form == Form::kCustom) return 0;
    Mask<W> done = 0;
    if constexpr (W == kBlock) {
      if (form == Form::kLogarithm && table_.p == 3) done = series_expm(sums, table_.scale);
      if (all(done)) return 0;
    }
    Block doubtful = 0.0;
    update_packed(sums, lanes, matrix_, [&](int first) {
      Lanes<W>::from_bits(invert(done)).store(doubtful.data() + first);
    });
    return doubtful.bits();
  }

 private:
  Mask<W> invert(const Mask<W>& done) {
    const double t = table_.generator.power, scale = table_.scale;
    switch (table_.form) {
      case Form::kCustom:
      case Form::kIdentity:
        break;
      case Form::kInverse:
        cholesky_->factor(matrix_);
        cholesky_->invert(matrix_);
        matrix_ *= scale;
        break;
      case Form::kLogarithm:
        spectral_expm(matrix_, scale, done, spectrum_, scratch_, bounds_);
        break;
      case Form::kNearLogarithm:
        spectrum_.decompose_logarithm(matrix_);
        spectrum_.compose(matrix_,
                          [&](auto& sum) { return exp(log1p(t * sum) * (1 / t)) * scale; });
        break;
      case Form::kPower:
        spectrum_.decompose(matrix_);
        // A small power hides from decompose() that the mean is graded.
        if (table_.unit_ratio > 1e12) spectrum_.refine(matrix_, ~std::uint64_t{0}, true);
        const Mask<W> sound = spectrum_.smallest() * worst_condition_ > spectrum_.largest();
        spectrum_.compose(matrix_, [&](auto& sum) {
          return (t == 0.5 ? sum * sum : t == 2 ? sqrt(sum) : pow(sum, 1 / t)) * scale;
        });
        if (std::abs(t) > 1) return ~sound;
    }
    return 0;
  }

  const PhiTable& table_;
  const bool is_out_of_range_;
  double worst_condition_ = kInfinity;
  LogBounds bounds_;
  Matrices<W> matrix_, scratch_;
  Spectrum<W> spectrum_;
  std::optional<Cholesky<W>> cholesky_;
};

}  // namespace

std::unique_ptr<PhiInverse> PhiInverse::create(const PhiTable& table, Index count,
                                               bool extrapolates) {
  std::unique_ptr<PhiInverse> result;
  // The sums are in lanes already, so the unrolled solvers serve even one of them.
  with_width(table.p, table.p <= kLargestUnrolled ? kBlock : count, [&]<int W>() {
    result = std::make_unique<PhiInverseOnLanes<W>>(table, extrapolates);
  });
  return result;
}

}  // namespace spd
