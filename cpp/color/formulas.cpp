#include "color/formulas.h"

#include <numbers>

#include "color/ciede2000.h"

namespace spd {
namespace {

// semi_axes(L*, polar) gives S_L, S_C and S_H.
void metrics(const Array& colors, double* out, Execution& execution, auto semi_axes) {
  parallel_for(execution, colors.count(), grain_for(8, kBlock), [&](Index begin, Index end) {
    Block lab[3];
    for (Index start = begin; start < end; start += kBlock) {
      load_colors(colors, start, lab);
      const Polar polar(lab[1], lab[2]);
      const auto [s_l, s_c, s_h] = semi_axes(lab[0], polar);
      const Block across = 1.0 / (s_h * s_h), gap = 1.0 / (s_c * s_c) - across;
      const Block aa = across + gap * polar.cosine * polar.cosine;
      const Block ab = gap * polar.cosine * polar.sine, bb = across + gap * polar.sine * polar.sine;
      const Block matrix[9] = {1.0 / (s_l * s_l), 0.0, 0.0, 0.0, aa, ab, 0.0, ab, bb};
      store_records(matrix, 9, filled(kBlock, start, end), out + 9 * start);
    }
  });
}

}  // namespace

void cmc_metrics(const Array& colors, double l, double c, double* out, Execution& execution) {
  metrics(colors, out, execution, [=](const Block& lightness, const Polar& polar) {
    constexpr double kDegree = std::numbers::pi / 180;
    const auto towards = [&](double hue) {
      return polar.cosine * std::cos(hue * kDegree) + polar.sine * std::sin(hue * kDegree);
    };
    const auto is_cool = towards(254.5) >= std::cos(90.5 * kDegree);  // Hues from 164° to 345°.
    const Block t =
        select(is_cool, 0.56 + 0.2 * abs(towards(-168)), 0.36 + 0.4 * abs(towards(-35)));
    const Block square = polar.chroma * polar.chroma, f = square / sqrt(square * square + 1900.0);
    const Block s_l =
        select(lightness < 16.0, 0.511, 0.040975 * lightness / (1 + 0.01765 * lightness));
    const Block s_c = 0.0638 * polar.chroma / (1.0 + 0.0131 * polar.chroma) + 0.638;
    return std::array<Block, 3>{l * s_l, c * s_c, s_c * (f * t + 1.0 - f)};
  });
}

void cie94_metrics(const Array& colors, bool textiles, double* out, Execution& execution) {
  const double k_l = textiles ? 2 : 1, k_1 = textiles ? 0.048 : 0.045,
               k_2 = textiles ? 0.014 : 0.015;
  metrics(colors, out, execution, [=](const Block&, const Polar& polar) {
    return std::array<Block, 3>{k_l, 1.0 + k_1 * polar.chroma, 1.0 + k_2 * polar.chroma};
  });
}

}  // namespace spd
