#include "embeddings/kernels.h"

#include <bit>
#include <optional>

#include "embeddings/pairwise.h"
#include "simd/elementary.h"

namespace spd::embeddings {
namespace {

constexpr double kFloor = -1020;  // Values below 2^kFloor are zero.

constexpr Index kManyCoordinates = 48;  // From here on, distances are faster by matrix product.

// profile(Σₖ term(xₖ, yₖ)). With a slack, squared distances may come from matrix_product_tile().
template <Term kTerm, class Profile>
class ProfileKernel final : public Kernel {
 public:
  ProfileKernel(Profile profile, std::optional<double> slack) : profile_(profile), slack_(slack) {}

  Plan plan(Index size) const override {
    const double nanoseconds = 0.7 + 0.045 * static_cast<double>(size);
    return size < kManyCoordinates ? Plan{64, 128, nanoseconds} : Plan{128, 64, nanoseconds};
  }
  std::unique_ptr<Tile> tile(Index size) const override {
    if (!slack_ || size < kManyCoordinates)
      return std::make_unique<PairwiseTile<kTerm, Profile>>(profile_);
    return matrix_product_tile(*slack_, [this](std::span<Block> values) {
      for (Block& value : values) value = profile_(value);
    });
  }

 private:
  Profile profile_;
  std::optional<double> slack_;
};

template <Term kTerm, class Profile>
std::unique_ptr<Kernel> make(Profile profile, std::optional<double> slack = {}) {
  return std::make_unique<ProfileKernel<kTerm, Profile>>(profile, slack);
}

struct Decay {
  double rate;
  SPD_INLINE Block operator()(const Block& x) const { return exp2_above(rate * x, kFloor); }
};

struct Matern {
  Matern(double sigma, int order) : rate(-std::sqrt(2 * order + 1) / sigma * log2e), order(order) {
    // In powers of −s log₂e, which is the argument of the exponential.
    for (int i = 0; i < order; ++i) {
      coefficients.at(i + 1) =
          coefficients[i] * -ln2 * 2 * (order - i) / ((2 * order - i) * (i + 1));
    }
  }

  SPD_INLINE Block operator()(const Block& squared) const {
    const Block x = max(rate * sqrt(squared), kFloor);
    Block sum = coefficients[order];
    for (int i = order - 1; i >= 0; --i) sum = sum * x + coefficients[i];
    return sum * exp2_above(x, kFloor);
  }

  double rate;
  int order;
  std::array<double, 21> coefficients{1.0};
};

struct Power {
  int degree;
  double offset, scale;

  SPD_INLINE Block operator()(const Block& product) const {
    const Block base = scale * product + offset;
    Block result = base;
    for (unsigned bit = std::bit_floor(static_cast<unsigned>(degree)) / 2; bit; bit /= 2) {
      result *= result;
      if (degree & bit) result *= base;
    }
    return result;
  }
};

}  // namespace

std::unique_ptr<Kernel> gaussian_kernel(double sigma) {
  const double variance = sigma * sigma;
  return make<Term::kSquaredDifference>(Decay{-0.5 * log2e / variance}, variance);
}

std::unique_ptr<Kernel> laplace_kernel(double sigma) {
  return make<Term::kAbsoluteDifference>(Decay{-log2e / sigma});
}

std::unique_ptr<Kernel> matern_kernel(double sigma, int order) {
  // At order 0 the kernel has a cusp at zero, so even the smallest distances need their digits.
  return make<Term::kSquaredDifference>(Matern(sigma, order), order ? sigma * sigma / 3 : 0);
}

std::unique_ptr<Kernel> polynomial_kernel(int degree, double offset, double scale) {
  return make<Term::kProduct>(Power{degree, offset, scale});
}

std::unique_ptr<Kernel> manhattan_distance() { return make<Term::kAbsoluteDifference>(Identity{}); }
std::unique_ptr<Kernel> squared_distance() { return make<Term::kSquaredDifference>(Identity{}, 0); }

}  // namespace spd::embeddings
