#include "color/ciede2000.h"

#include "simd/elementary.h"

namespace spd {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

struct Direction {
  Block cosine, sine;

  SPD_INLINE Direction plus(const Direction& other) const {
    return {cosine * other.cosine - sine * other.sine, sine * other.cosine + cosine * other.sine};
  }
  // The cosine of the angle to a fixed direction.
  SPD_INLINE Block towards(double degrees) const {
    return cosine * std::cos(degrees * kDegree) + sine * std::sin(degrees * kDegree);
  }
};

// sqrt(C⁷ / (C⁷ + 25⁷)).
SPD_INLINE Block saturation(const Block& chroma) {
  const Block square = chroma * chroma, seventh = square * square * square * chroma;
  return sqrt(seventh / (seventh + 6103515625.0));
}

// The formula's T.
SPD_INLINE Block hue_weight(const Direction& hue) {
  const Direction twice = hue.plus(hue);
  return 1.0 - 0.17 * hue.towards(30) + 0.24 * twice.cosine + 0.32 * twice.plus(hue).towards(-6) -
         0.20 * twice.plus(twice).towards(63);
}

// sin(60° exp(-(φ / 25°)²)), where φ is the angle to hue 275°.
SPD_INLINE Block blue_rotation(const Direction& hue) {
  // φ² / y as a series in y = 1 - cos(φ/2). It is slow only where the exponential is negligible.
  static constexpr auto kArcSquared = [] {
    std::array<double, 14> terms{8};
    for (int n = 1; n < 14; ++n) terms[n] = terms[n - 1] * n * n / ((n + 1) * (2 * n + 1));
    return terms;
  }();
  static constexpr auto kSine = [] {
    std::array<double, 9> terms{};
    for (int n = 0; n < 9; ++n) terms[n] = (n % 2 ? -1 : 1) * kInverseFactorials<18>[2 * n + 1];
    return terms;
  }();
  constexpr double kRate = -log2e / (25 * kDegree * 25 * kDegree);
  const Block y = 1.0 - sqrt(max(0.5 + 0.5 * hue.towards(275), 0.0));
  const Block angle = 60 * kDegree * exp2_above(kRate * y * horner(y, kArcSquared), -1000);
  return angle * horner(angle * angle, kSine);
}

}  // namespace

void load_colors(const Array& colors, Index start, Block* lab) {
  colors.load(start, lab);
  Mask<kBlock> sound = ~std::uint64_t{0};
  for (int k = 0; k < 3; ++k) sound &= abs(lab[k]) <= kLargestCoordinate;
  if (all(sound)) return;
  const Index item = start + first_lane(~sound);
  colors.require_finite(item);
  colors.refuse(item, "is not a CIELAB colour: a coordinate lies beyond ±1e6");
}

Ciede2000Metric ciede2000_metric(const Block* lab, const ViewingFactors& factors) {
  const Block b_squared = lab[2] * lab[2];
  const Block stretch = 1.5 - 0.5 * saturation(sqrt(lab[1] * lab[1] + b_squared));
  const Block a = stretch * lab[1], chroma = sqrt(a * a + b_squared);
  // On the neutral axis S_C = S_H and R_T = 0, so with kC = kH every hue gives the same matrix.
  const Mask<kBlock> has_hue = chroma > 1e-140;
  const Block inverse = 1.0 / chroma;
  const Direction hue{select(has_hue, a * inverse, 1.0), keep(has_hue, lab[2] * inverse)};

  const Block offset = (lab[0] - 50.0) * (lab[0] - 50.0), root = sqrt(20.0 + offset);
  const Block per_l = root / (factors.lightness * (root + 0.015 * offset));
  const Block s_c = factors.chroma * (1.0 + 0.045 * chroma);
  const Block s_h = factors.hue * (1.0 + 0.015 * chroma * hue_weight(hue));
  const Block per_both = 1.0 / (s_c * s_h), per_c = s_h * per_both, per_h = s_c * per_both;
  const Block half_r_t = -saturation(chroma) * blue_rotation(hue);

  // c = c_a da + c_b db, and h likewise.
  const Block c_a = stretch * hue.cosine * per_c, c_b = hue.sine * per_c;
  const Block h_a = -stretch * hue.sine * per_h, h_b = hue.cosine * per_h;
  return {per_l * per_l, c_a * c_a + h_a * h_a + 2.0 * half_r_t * c_a * h_a,
          c_a * c_b + h_a * h_b + half_r_t * (c_a * h_b + c_b * h_a),
          c_b * c_b + h_b * h_b + 2.0 * half_r_t * c_b * h_b};
}

Ciede2000Metric ciede2000_root(const Block* lab, const ViewingFactors& factors) {
  // For a 2 x 2 matrix M with s = √det M, the root is (M + sI) / √(tr M + 2s).
  const auto [ll, aa, ab, bb] = ciede2000_metric(lab, factors);
  const Block s = sqrt(aa * bb - ab * ab), norm = 1.0 / sqrt(aa + bb + 2.0 * s);
  return {sqrt(ll), (aa + s) * norm, ab * norm, (bb + s) * norm};
}

void ciede2000_metrics(const Array& colors, const ViewingFactors& factors, double* out,
                       Execution& execution) {
  parallel_for(execution, colors.count(), grain_for(15, kBlock), [&](Index begin, Index end) {
    Block lab[3];
    for (Index start = begin; start < end; start += kBlock) {
      load_colors(colors, start, lab);
      const auto [ll, aa, ab, bb] = ciede2000_metric(lab, factors);
      const Block matrix[9] = {ll, 0.0, 0.0, 0.0, aa, ab, 0.0, ab, bb};
      store_records(matrix, 9, filled(kBlock, start, end), out + 9 * start);
    }
  });
}

}  // namespace spd
