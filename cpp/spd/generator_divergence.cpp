#include "spd/generator_divergence.h"

#include "core/buffer.h"
#include "spd/blocks.h"
#include "spd/reader.h"

namespace spd {

void generator_divergences(const Array& first, const Array& second, const ScalarFunction& phi,
                           const ScalarFunction& antiderivative, double* out,
                           Execution& execution) {
  const int p = first.columns();
  const Index chunk = matrices_per_call(p);
  Buffer buffer(4 * std::min(chunk, first.count()) * p);
  for (Index offset = 0; offset < first.count(); offset += chunk) {
    const Index count = std::min(chunk, first.count() - offset), size = count * p;
    double *of_g = buffer.data(), *of_h = of_g + size, *slopes = of_h + size;
    double* changes = slopes + size;
    for_each_range(execution, count, p, [&]<int W>(Index begin, Index end) {
      Reader<W> g(first), h(second);
      Spectrum<W> spectrum(p);
      Matrices<W> product(p);
      for (Index start = begin; start < end; start += W) {
        const auto keep_values = [&](double* to) {
          store_records(spectrum.values.data(), p, filled(W, start, end), to + start * p);
        };
        // With vectors, as for H: only then are equal matrices sure to be rounded alike.
        g.definite(offset + start, spectrum);
        keep_values(of_g);
        h.definite(offset + start, spectrum);
        keep_values(of_h);
        keep_values(slopes);
        for (Index k = 0; k < product.size(); ++k) g.matrix.data()[k] -= h.matrix.data()[k];
        spectrum.vectors.transpose();
        multiply(spectrum.vectors, g.matrix, product);
        for (int k = 0; k < p; ++k) {
          Lanes<W> change = 0.0;
          for (int i = 0; i < p; ++i) change += product(k, i) * spectrum.vectors(k, i);
          spectrum.values[k] = change;
        }
        keep_values(changes);
      }
    });
    antiderivative({of_g, of_h + size});
    phi({slopes, slopes + size});
    for (Index item = 0, k = 0; item < count; ++item) {
      double sum = 0;
      for (; k < (item + 1) * p; ++k) {
        sum += (of_g[k] - of_h[k]) - slopes[k] * changes[k];
        if (std::isfinite(sum)) continue;
        (std::isfinite(of_g[k]) ? second : first)
            .refuse(offset + item,
                    "has an eigenvalue where phi, its antiderivative or the divergence is not "
                    "finite");
      }
      out[offset + item] = std::abs(sum);
    }
  }
}

}  // namespace spd
