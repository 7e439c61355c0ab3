#include "color/factors.h"

namespace spd {

void apply_factors(const Array& metrics, const Array& colors, const Array& factors, double* out,
                   Execution& execution) {
  constexpr double kHalfMergedChroma = 3;
  parallel_for(execution, colors.count(), grain_for(10, kBlock), [&](Index begin, Index end) {
    Block metric[9], lab[3], k[3];
    for (Index start = begin; start < end; start += kBlock) {
      metrics.load(start, metric);
      colors.load(start, lab);
      if (start == begin || !factors.repeats_one_item()) factors.load(start, k);
      const Block aa = lab[1] * lab[1], bb = lab[2] * lab[2];
      const Block per_l = 1.0 / k[0], half_per_both = 0.5 / (k[1] * k[2]);
      const Block mean = (k[2] + k[1]) * half_per_both;
      const Block skew =
          (k[2] - k[1]) * half_per_both / (aa + bb + kHalfMergedChroma * kHalfMergedChroma);
      const Block gap = skew * (aa - bb), across = 2.0 * skew * lab[1] * lab[2];
      const auto multiply = [&](Block& l, Block& a, Block& b) {
        const Block new_a = (mean + gap) * a + across * b;
        b = across * a + (mean - gap) * b;
        a = new_a;
        l *= per_l;
      };
      for (int i = 0; i < 3; ++i) multiply(metric[i], metric[3 + i], metric[6 + i]);
      for (int i = 0; i < 3; ++i) multiply(metric[3 * i], metric[3 * i + 1], metric[3 * i + 2]);
      store_records(metric, 9, filled(kBlock, start, end), out + 9 * start);
    }
  });
}

}  // namespace spd
