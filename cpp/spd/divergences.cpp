#include "spd/divergences.h"

#include "spd/blocks.h"
#include "spd/reader.h"
#include "spd/relative_eigenvalues.h"

namespace spd {
namespace {

// The divergence of numbers: b^(t+1) g(a/b), with g(r) = ∫₁ʳ (sᵗ - 1)/t ds. `b_root` is b^(t/2),
// since bᵗ may be out of range where the answer is not.
template <int W>
SPD_INLINE Lanes<W> scalar_divergence(const Lanes<W>& a, const Lanes<W>& b, const Lanes<W>& b_root,
                                      double t) {
  const Lanes<W> difference = a - b, ratio = a / b;
  // log(a/b), corrected for the rounding of a ratio near 1.
  const Lanes<W> x = log(ratio) + keep(abs(ratio - 1.0) < 0.5, difference / b - (ratio - 1.0));
  if (t == 0) return max(0.0, a * x - difference);
  // g has two closed forms, which divide by t + 1 and by t. Each is used away from its pole.
  const double u = t > -0.5 ? t : t + 1;
  const Lanes<W> base = t > -0.5 ? a : b;
  const Lanes<W> scaled = std::abs(u) < 1e-100 ? x : expm1(u * x) * (1 / u);
  Lanes<W> result = (base * scaled - difference) * b_root * b_root;
  const Mask<W> steep = u * x > 40.0;  // There bᵗ may underflow while (a/b)ᵗ overflows.
  if (any(steep)) {
    result = select(steep, pow(a, t + 1) * (1 / u) - difference * b_root * b_root, result);
  }
  return max(0.0, result * (t > -0.5 ? 1 / (t + 1) : 1 / t));
}

// Σᵢⱼ (uᵢ·vⱼ)² d(λᵢ, μⱼ) over the eigenpairs of G and H.
template <int W>
Lanes<W> spectral_divergence(Spectrum<W>& first, Spectrum<W>& second, double power,
                             Matrices<W>& overlap) {
  first.vectors.transpose();
  second.vectors.transpose();
  multiply(second.vectors, first.vectors, overlap);
  second.vectors.transpose();  // It may serve the next block too.
  Lanes<W> sum = 0.0;
  for (int j = 0; j < overlap.p(); ++j) {
    checkpoint_if_large(overlap.p());
    const Lanes<W> b = second.values[j], b_root = power == 0 ? 1.0 : pow(b, 0.5 * power);
    for (int i = 0; i < overlap.p(); ++i) {
      sum += overlap(j, i) * overlap(j, i) * scalar_divergence(first.values[i], b, b_root, power);
    }
  }
  return sum;
}

// Makes infinite, to be refused, a divergence that is small only because its scale underflows.
template <int W>
Lanes<W> unless_underflowed(const Lanes<W>& divergence, const Matrices<W>& g, double power) {
  const Mask<W> tiny = divergence < kSmallest;
  if (!any(tiny)) return divergence;
  return select(tiny & (pow(g.largest_diagonal(), power + 1) < 1e-270), kInfinity, divergence);
}

// With T = L_H⁻¹ L_G, which is triangular: Σ over i > j of Tᵢⱼ², plus Σ Tᵢᵢ² - 1 - log Tᵢᵢ².
template <int W>
Lanes<W> harmonic_divergence(const Cholesky<W>& first, const Cholesky<W>& second,
                             Matrices<W>& product) {
  multiply_lower(second.whitener, first.lower, product);
  const Lanes<W> ratio = first.scale * binade_inverse(second.scale);
  Lanes<W> sum = 0.0;
  for (int i = 0; i < product.p(); ++i) {
    Lanes<W> row = 0.0;
    for (int j = 0; j < i; ++j) row += product(i, j) * product(i, j);
    sum += ratio * row;
    const Lanes<W> square = product(i, i) * product(i, i) * ratio;
    sum += max(0.0, (square - 1.0) - log(square));
  }
  return sum;
}

// `measure` is given both readers, their decompositions and a Scratch<W>.
template <template <int> class Decomposition, template <int> class Scratch, class Measure>
void measure_pairs(const Array& first, const Array& second, double* out, Execution& execution,
                   Measure measure) {
  const int p = first.columns();
  for_each_range(execution, first.count(), p, [&]<int W>(Index begin, Index end) {
    Reader<W> g(first), h(second);
    Decomposition<W> of_g(p), of_h(p);
    Scratch<W> scratch(p);
    for (Index start = begin; start < end; start += W) {
      g.definite(start, of_g);
      if (start == begin || !second.repeats_one_item()) h.definite(start, of_h);
      Mask<W> differs = 0;
      for (Index k = 0; k < g.matrix.size() && !all(differs); ++k) {
        differs |= ~(g.matrix.data()[k] == h.matrix.data()[k]);
      }
      const Lanes<W> result = keep(differs, measure(g.matrix, h.matrix, of_g, of_h, scratch));
      require_range(is_finite(result), first, start, "a divergence");
      std::copy_n(result.data(), filled(W, start, end), out + start);
    }
  });
}

}  // namespace

void riemann_distances(const Array& first, const Array& second, bool squared, double* out,
                       Execution& execution) {
  measure_pairs<Cholesky, RelativeEigenvalues>(
      first, second, out, execution, [&](auto& g, auto& h, auto&, auto& of_h, auto& relative) {
        const auto square = relative.squared_distance(g, h, of_h);
        return squared ? square : sqrt(square);
      });
}

void bregman_divergences(const Array& first, const Array& second, double power, double* out,
                         Execution& execution) {
  if (power == 1) {
    measure_pairs<Cholesky, Matrices>(first, second, out, execution,
                                      [](auto& g, auto& h, auto&, auto&, auto& difference) {
                                        for (Index k = 0; k < g.size(); ++k)
                                          difference.data()[k] = g.data()[k] - h.data()[k];
                                        return 0.5 * difference.inner(difference);
                                      });
  } else if (power == -1) {
    measure_pairs<Cholesky, Matrices>(first, second, out, execution,
                                      [](auto&, auto&, auto& of_g, auto& of_h, auto& scratch) {
                                        return harmonic_divergence(of_g, of_h, scratch);
                                      });
  } else {
    measure_pairs<Spectrum, Matrices>(
        first, second, out, execution, [&](auto& g, auto&, auto& of_g, auto& of_h, auto& scratch) {
          return unless_underflowed(spectral_divergence(of_g, of_h, power, scratch), g, power);
        });
  }
}

}  // namespace spd
