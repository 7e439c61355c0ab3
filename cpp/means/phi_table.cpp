#include "means/phi_table.h"

#include <mutex>
#include <stdexcept>

#include "spd/blocks.h"
#include "spd/reader.h"

namespace spd {
namespace {

constexpr double kWidestBits = 800;  // Of the φ(Pᵢ); weights need the rest of the exponent range.
constexpr double kCustomBits = 900;  // Nothing is known of a caller's φ.
// high_power_mean() moves a mean by ε times the root of this, in the Riemannian distance.
constexpr double kWidestUnits = 1e18;
constexpr double kCustomTolerance = 1e-6;

Form form_for(const Generator& generator, double range_bits) {
  const double t = generator.power;
  if (generator.forward) return Form::kCustom;
  if (std::abs(t) < 1e-30) return Form::kLogarithm;
  if (std::abs(t) * std::max(range_bits, 48.0) <= 2) return Form::kNearLogarithm;
  return t == 1 ? Form::kIdentity : t == -1 ? Form::kInverse : Form::kPower;
}

double power_of_two_near(double x) { return binade(Lanes<1>(x))[0]; }

}  // namespace

PhiTable::PhiTable(const Array& matrices, Generator given, const Layout& layout,
                   Execution& execution)
    : generator(std::move(given)),
      p(matrices.columns()),
      stride(packed_size(p) + layout.counted),
      form(form_for(generator, 0)) {
  const Index count = matrices.count(),
              row_count = layout.places.empty() ? count : layout.row_count;
  rows = Buffer(row_count * stride);
  if (row_count > count) {
    parallel_for(execution, row_count * stride, grain_for(0.5),
                 [&](Index begin, Index end) { std::fill(&rows[begin], &rows[0] + end, 0.0); });
  }
  if (form == Form::kCustom) {
    Buffer mapped(count * p * p);
    map_eigenvalues(matrices, true, generator.forward, mapped.data(), execution);
    fill(Array::of_matrices(matrices.name(), mapped.data(), count, p), layout, execution);
    return;
  }

  // The first matrix gives the scale, unless the range then turns out to be very wide.
  Matrices<1> first(p);
  matrices.load(0, first.data());
  scale = power_of_two_near(first.largest_diagonal()[0]);
  fill(matrices, layout, execution);
  if (range_bits() > 48) {
    scale = power_of_two_near(std::sqrt(smallest) * std::sqrt(largest));
    form = form_for(generator, range_bits());
    fill(matrices, layout, execution);
  }
  if (std::abs(generator.power) > 1) {
    if (unit_ratio > kWidestUnits) {
      throw std::invalid_argument(matrices.name() + " has variances " + show(unit_ratio) +
                                  " apart in one matrix, and a power beyond ±1 allows " +
                                  show(kWidestUnits) + "; bring the variables' units closer");
    }
    values = Buffer(count * p);
    vectors = Buffer(count * p * p);
    eigenpairs(matrices, values.data(), vectors.data(), execution);
  }
}

PhiTable::PhiTable(const Array& logarithms, std::span<const Index> places)
    : p(logarithms.columns()),
      stride(packed_size(p)),
      rows(logarithms.count() * stride),
      form(Form::kLogarithm) {
  Reader<1> reader(logarithms);
  for (Index i = 0; i < logarithms.count(); ++i) {
    reader.symmetric(i);
    reader.matrix.pack(reinterpret_cast<Lanes<1>*>(&rows[places[i] * stride]));
  }
}

void PhiTable::fill(const Array& matrices, const Layout& layout, Execution& execution) {
  const double t = generator.power, factor = 1 / scale;
  std::mutex mutex;
  smallest = kInfinity;
  largest = 0;
  for_each_range(execution, matrices.count(), p, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(matrices);
    Spectrum<W> spectrum(p);
    Cholesky<W> cholesky(p);
    std::vector<Lanes<W>> row(stride, 1.0);
    Lanes<W> least = kInfinity, greatest = 0.0, ratio = 1.0;
    for (Index start = begin; start < end; start += W) {
      if (form == Form::kCustom) {
        matrices.load(start, reader.matrix.data());
      } else if (form == Form::kIdentity || form == Form::kInverse) {
        reader.definite(start, cholesky);
        least = min(least, cholesky.smallest_bound());
        greatest = max(greatest, cholesky.largest_bound());
        if (form == Form::kIdentity) {
          reader.matrix *= factor;
        } else {
          cholesky.scale *= factor;
          cholesky.invert(reader.matrix);
        }
      } else {
        reader.definite(start, spectrum);
        least = min(least, spectrum.smallest());
        greatest = max(greatest, spectrum.largest());
        ratio = max(ratio, reader.matrix.largest_diagonal() / reader.matrix.smallest_diagonal());
        spectrum.compose(reader.matrix, [&](const Lanes<W>& value) {
          if (form == Form::kPower) return pow(value * factor, t);
          const Lanes<W> logarithm = log(value * factor);
          return form == Form::kLogarithm ? logarithm : expm1(t * logarithm) * (1 / t);
        });
      }
      reader.matrix.pack(row.data());
      const int lanes = filled(W, start, end);
      if (layout.places.empty()) store_records(row.data(), stride, lanes, &rows[start * stride]);
      for (int lane = 0; lane < lanes && !layout.places.empty(); ++lane) {
        store_lane(row.data(), stride, lane, &rows[layout.places[start + lane] * stride]);
      }
    }
    const std::lock_guard lock(mutex);
    smallest = std::min(smallest, lane_min(least));
    largest = std::max(largest, lane_max(greatest));
    unit_ratio = std::max(unit_ratio, lane_max(ratio));
  });
}

double PhiTable::leverage_bits() const {
  if (form == Form::kCustom) return kCustomBits;
  return std::max(std::abs(generator.power) * range_bits(), std::log2(1 + range_bits()));
}

bool PhiTable::is_out_of_range() const {
  return form != Form::kCustom && leverage_bits() > kWidestBits;
}

void PhiTable::invert_custom(double* stack, Index count, Execution& execution) const {
  if (form != Form::kCustom) return;
  // The eigenvalues of a sum are only good to ε times the largest. A second call, on values moved
  // that far, shows whether φ⁻¹ turns this rounding into a wrong mean.
  std::vector<double> moved;
  const auto backward = [&](std::span<double> sums) {
    moved.resize(sums.size());
    for (std::size_t first = 0; first < sums.size(); first += p) {
      const auto [low, high] = std::ranges::minmax(sums.subspan(first, p));
      const double step = kEpsilon * std::max(-low, high), middle = 0.5 * low + 0.5 * high;
      for (std::size_t k = first; k < first + p; ++k) {
        moved[k] = sums[k] + (sums[k] < middle ? step : -step);
      }
    }
    generator.backward(sums);
    generator.backward(moved);
    for (std::size_t first = 0; first < sums.size(); first += p) {
      const double top = std::ranges::max(sums.subspan(first, p));
      for (std::size_t k = first; k < first + p; ++k) {
        if (sums[k] * condition_limit(p) > top &&
            std::abs(moved[k] - sums[k]) <= kCustomTolerance * top) {
          continue;
        }
        throw std::invalid_argument(
            "phi spreads the eigenvalues too widely, or too little, for float64: the inverse gives "
            "the eigenvalue " +
            show(sums[k]) + ", and " + show(moved[k]) +
            " after one more rounding; rescale P or phi, or pass a power as a number");
      }
    }
  };
  map_eigenvalues(Array::of_matrices("the sum of phi(P)", stack, count, p), false, backward, stack,
                  execution);
}

}  // namespace spd
