#include "embeddings/kernels.h"

#include <bit>

#include "embeddings/pairing.h"
#include "simd/elementary.h"

namespace spd::embeddings {
namespace {

constexpr double kFloor = -1020;  // Values below 2^kFloor are zero.

template <class Pairing, class Profile>
class PairingKernel final : public Kernel {
 public:
  explicit PairingKernel(Profile profile, int exponent) : profile_(profile), exponent_(exponent) {}

  Plan plan(Index size) const override {
    return {kWord, size <= 64 ? 2 * kWord : kWord, 0.7 + 0.045 * static_cast<double>(size)};
  }
  std::unique_ptr<Tile> tile() const override {
    return std::make_unique<PairingTile<Pairing, Profile>>(profile_, exponent_);
  }

 private:
  Profile profile_;
  int exponent_;
};

template <class Pairing, class Profile>
std::unique_ptr<Kernel> make(Profile profile, int exponent = 0) {
  return std::make_unique<PairingKernel<Pairing, Profile>>(profile, exponent);
}

// Brings an extreme σ near 1, and returns the exponent that does the same to the points. With σ in
// this range, a squared distance overflows only where k is 0 and underflows only where k is 1.
int normalize(double& sigma) {
  const int exponent = sigma > 1e-100 && sigma < 1e100 ? 0 : -std::ilogb(sigma);
  sigma = std::ldexp(sigma, exponent);
  return exponent;
}

struct Decay {
  double rate;
  SPD_INLINE Block operator()(const Block& x) const { return exp2_above(rate * x, kFloor); }
};

// Order is the polynomial's degree, or −1 where that is known only at run time.
template <int Order>
struct Matern {
  static constexpr int kMostOrder = 20;

  Matern(double sigma, int order) : rate(-std::sqrt(2 * order + 1) / sigma * log2e), order(order) {
    if (order < 0 || order > kMostOrder) throw std::invalid_argument("nu has not been checked");
    // In powers of −s log₂e, which is the argument of the exponential.
    for (int i = 0; i < order; ++i) {
      coefficients[i + 1] = coefficients[i] * -ln2 * 2 * (order - i) / ((2 * order - i) * (i + 1));
    }
  }

  SPD_INLINE Block operator()(const Block& squared) const {
    const int degree = Order < 0 ? order : Order;
    if (degree == 0) return exp2_above(rate * sqrt(squared), kFloor);
    const Block x = max(rate * sqrt(squared), kFloor);
    Block sum = coefficients[degree];
    for (int i = degree - 1; i >= 0; --i) sum = sum * x + coefficients[i];
    return sum * exp2_above(x, kFloor);
  }

  double rate;
  int order;
  std::array<double, kMostOrder + 1> coefficients{1.0};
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

struct Identity {
  SPD_INLINE Block operator()(const Block& x) const { return x; }
};

}  // namespace

std::unique_ptr<Kernel> gaussian_kernel(double sigma) {
  const int exponent = normalize(sigma);
  return make<SquaredDifference>(Decay{-0.5 * log2e / (sigma * sigma)}, exponent);
}

std::unique_ptr<Kernel> laplace_kernel(double sigma) {
  const int exponent = normalize(sigma);
  return make<AbsoluteDifference>(Decay{-log2e / sigma}, exponent);
}

std::unique_ptr<Kernel> matern_kernel(double sigma, int order) {
  const int exponent = normalize(sigma);
  if (order == 1) return make<SquaredDifference>(Matern<1>(sigma, order), exponent);
  if (order == 2) return make<SquaredDifference>(Matern<2>(sigma, order), exponent);
  return make<SquaredDifference>(Matern<-1>(sigma, order), exponent);
}

std::unique_ptr<Kernel> polynomial_kernel(int degree, double offset, double scale) {
  return make<Product>(Power{degree, offset, scale});
}

std::unique_ptr<Kernel> separations(bool manhattan, int exponent) {
  return manhattan ? make<AbsoluteDifference>(Identity{}, exponent)
                   : make<SquaredDifference>(Identity{}, exponent);
}

}  // namespace spd::embeddings
