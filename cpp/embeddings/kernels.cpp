#include "embeddings/kernels.h"

#include <bit>
#include <optional>
#include <stdexcept>

#include "embeddings/pairing.h"
#include "simd/elementary.h"

namespace spd::embeddings {
namespace {

constexpr double kFloor = -1020;  // Values below 2^kFloor are zero.

constexpr Index kLong = 48;  // From this many coordinates, distances are faster when expanded.

struct Pairing {
  Term term;
  int exponent = 0;
  std::optional<double> slack = {};  // For expanded_tile(), if that may be used.

  std::unique_ptr<Tile> tile(Index size) const {
    const bool expands = slack && exponent == 0 && size >= kLong;
    return expands ? expanded_tile(*slack) : pairing_tile(term, exponent);
  }
};

template <class Profile>
class ProfileTile final : public Tile {
 public:
  ProfileTile(std::unique_ptr<Tile> pairs, const Profile& profile)
      : pairs_(std::move(pairs)), profile_(profile) {}

  void set_rows(Points rows) override { pairs_->set_rows(rows); }
  void set_columns(Points columns) override { pairs_->set_columns(columns); }
  void fill(Index row, Index begin, Index end, Block* values) override {
    pairs_->fill(row, begin, end, values);
    const Profile profile = profile_;  // A copy, which the stores below cannot change.
    for (Index j = 0; j < end - begin; ++j) values[j] = profile(values[j]);
  }

 private:
  std::unique_ptr<Tile> pairs_;
  Profile profile_;
};

// profile(Σₖ term(xₖ, yₖ))
template <class Profile>
class ProfileKernel final : public Kernel {
 public:
  ProfileKernel(Pairing pairing, Profile profile) : pairing_(pairing), profile_(profile) {}

  Plan plan(Index size) const override {
    const double nanoseconds = 0.7 + 0.045 * static_cast<double>(size);
    return size < kLong ? Plan{64, 128, nanoseconds} : Plan{128, 64, nanoseconds};
  }
  std::unique_ptr<Tile> tile(Index size) const override {
    return std::make_unique<ProfileTile<Profile>>(pairing_.tile(size), profile_);
  }

 private:
  Pairing pairing_;
  Profile profile_;
};

template <class Profile>
std::unique_ptr<Kernel> make(Pairing pairing, Profile profile) {
  return std::make_unique<ProfileKernel<Profile>>(pairing, profile);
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
  const double variance = sigma * sigma;
  return make({Term::kSquaredDifference, exponent, variance}, Decay{-0.5 * log2e / variance});
}

std::unique_ptr<Kernel> laplace_kernel(double sigma) {
  const int exponent = normalize(sigma);
  return make({Term::kAbsoluteDifference, exponent}, Decay{-log2e / sigma});
}

std::unique_ptr<Kernel> matern_kernel(double sigma, int order) {
  const int exponent = normalize(sigma);
  // At order 0 there is a cusp, where only a relative error in the distance is harmless.
  const Pairing pairing{Term::kSquaredDifference, exponent, order ? sigma * sigma / 3 : 0};
  if (order == 1) return make(pairing, Matern<1>(sigma, order));
  if (order == 2) return make(pairing, Matern<2>(sigma, order));
  return make(pairing, Matern<-1>(sigma, order));
}

std::unique_ptr<Kernel> polynomial_kernel(int degree, double offset, double scale) {
  return make({Term::kProduct}, Power{degree, offset, scale});
}

std::unique_ptr<Kernel> separations(bool manhattan, int exponent) {
  return make({manhattan ? Term::kAbsoluteDifference : Term::kSquaredDifference, exponent},
              Identity{});
}

}  // namespace spd::embeddings
