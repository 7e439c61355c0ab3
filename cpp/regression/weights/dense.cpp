#include "regression/weights/dense.h"

#include "regression/weights/pruned.h"

namespace spd {
namespace {

constexpr int kMostShapedAxes = 8;  // The coefficients of a shaped kernel cost d³ for each sample.
constexpr double kLeastAmplitude = -100;
constexpr double kMostCutoff = 100;  // Beyond, products with the φ(Pᵢ) could underflow.
constexpr double kCutoffs = 6;  // The bound on the terms is about this many times a typical one.
constexpr int kTogether = 3;    // Samples that share the loads of the monomials.

// The most that a query's and a sample's distances from the centre may add up to.
double dense_reach(const Kernel& kernel, double steepness, double cutoff) {
  return std::sqrt(kCutoffs * cutoff / (steepness * kernel.stiffest));
}

// The log-weights of `count` samples. A few monomials stay in registers; of many, each load serves
// several samples.
template <class Size, class Number>
[[gnu::noinline]] void multiply_rows(Size size, const Block* monomials,
                                     const double* __restrict rows, double steepness, int count,
                                     Number* __restrict out) {
  constexpr bool kAreFew = !std::is_same_v<Size, int>;
  constexpr int kStep = kAreFew ? 1 : kTogether;
  const auto own = [&](int k) -> const Number& {
    return *reinterpret_cast<const Number*>(monomials + k);
  };
  const Number few[] = {own(0), own(std::min<int>(1, size - 1)), own(std::min<int>(2, size - 1))};
  const Index stride = size + 2;
  for (int j = 0; j < count; j += kStep, rows += kStep * stride) {
    Number logs[kStep];
    for (int c = 0; c < kStep; ++c) logs[c] = rows[c * stride] + steepness * rows[c * stride + 1];
    for (int k = 0; k < size; ++k) {
      for (int c = 0; c < kStep; ++c)
        logs[c] += (kAreFew ? few[k] : own(k)) * rows[c * stride + k + 2];
    }
    for (int c = 0; c < kStep; ++c) out[j + c] = logs[c];
  }
}

[[gnu::noinline]] void exp2_each(Block* numbers, int count) {
  for (int j = 0; j < count; ++j) numbers[j] = exp2_in_range<true>(numbers[j]);
}

// Replaces each -r² log₂e / 2, for a distance r in length scales, by the process's kernel.
void apply_profile(double smoothness, Block* numbers, int count) {
  if (std::isinf(smoothness)) {
    for (int j = 0; j < count; ++j) numbers[j] = exp2_above(numbers[j], -900);
    return;
  }
  // With s = √(2ν) r, Matérn's kernel is (1 + a s + b s²) exp(-s). Here t = s log₂e.
  const double a = smoothness > 1 ? ln2 : 0, b = smoothness > 2 ? ln2 * ln2 / 3 : 0;
  for (int j = 0; j < count; ++j) {
    const Block t = sqrt(min(numbers[j] * (-4 * smoothness * log2e), 800.0 * 800.0));
    numbers[j] = ((b * t + a) * t + 1.0) * exp2_in_range(-t);
  }
}

}  // namespace

bool DenseCoefficients::reach_samples(const Kernel& kernel, double steepness, double cutoff) {
  return cutoff <= kMostCutoff && !(kernel.is_shaped() && kernel.samples.d > kMostShapedAxes) &&
         2 * dense_reach(kernel, steepness, cutoff) > std::sqrt(kernel.samples.squared_diameter());
}

DenseCoefficients::DenseCoefficients(const Kernel& kernel)
    : size(kernel.samples.d + (kernel.is_shaped() ? packed_size(kernel.samples.d) : 0)),
      rows((kernel.samples.n + kTogether) * (size + 2)) {
  const Samples& samples = kernel.samples;
  const int d = samples.d;
  const bool shaped = kernel.is_shaped();
  for (int k = 0; k < d; ++k) centre.push_back(0.5 * (samples.low(0)[k] + samples.high(0)[k]));
  std::fill_n(rows.data(), (samples.n + kTogether) * (size + 2), 0.0);
  for (Index i = 0; i < samples.n; ++i) {
    double *row = &rows[i * (size + 2)], *linear = row + 2, *quadratic = linear + d, square = 0;
    row[0] = kernel.amplitudes[i];
    for (int r = 0; r < d; ++r) {
      const double term = kernel.whitened(centre.data(), i, r);
      row[1] -= term * term;
      square += std::pow(samples.point(i)[r] - centre[r], 2);
      for (int a = shaped ? 0 : r; a <= r; ++a) {
        const double entry = kernel.whitener(i, r, a);
        linear[a] -= 2 * term * entry;
        for (int b = 0; shaped && b <= a; ++b) {
          quadratic[packed_size(a) + b] -= (a == b ? 1 : 2) * entry * kernel.whitener(i, r, b);
        }
      }
    }
    radius = std::max(radius, row[0] < kLeastAmplitude ? kInfinity : std::sqrt(square));
  }
}

bool DenseWeights::sum(QueryBlock& block, Block* sums, Block& total) {
  block.load();
  if (!model_.is_gaussian() || !find_monomials(block)) {
    if (model_.process) sum_by_differences(block, sums);
    return model_.process.has_value();
  }
  Block own;
  if (block.lanes > 1) {
    own = sum_by_product(block, sums);
  } else {
    std::vector<double> alone(model_.table->stride);
    for (std::size_t k = 0; k < alone.size(); ++k) alone[k] = sums[k][0];
    own = sum_by_product(block, alone.data());
    std::ranges::copy(alone, sums);
  }
  if (!all(own > 0.0)) refuse_leaving_all_out();
  total += own;
  return true;
}

bool DenseWeights::find_monomials(const QueryBlock& block) {
  const Kernel& kernel = *model_.kernel;
  if (!DenseCoefficients::reach_samples(kernel, block.steepness, cutoff_)) return false;
  if (!coefficients_) coefficients_ = &model_.dense_coefficients();
  const int d = kernel.samples.d;
  const double reach = dense_reach(kernel, block.steepness, cutoff_) - coefficients_->radius;
  const double* centre = coefficients_->centre.data();
  Block square = 0.0;
  for (int k = 0; k < d; ++k) square += (block.x[k] - centre[k]) * (block.x[k] - centre[k]);
  if (!(reach > 0) || !all(square < reach * reach)) return false;
  shared_ = -block.steepness * square;
  monomials_.resize(coefficients_->size);
  for (int k = 0; k < d; ++k) {
    monomials_[k] = block.steepness * (block.x[k] - centre[k]);
    for (int b = 0; kernel.is_shaped() && b <= k; ++b) {
      monomials_[d + packed_size(k) + b] = monomials_[k] * (block.x[b] - centre[b]);
    }
  }
  return true;
}

template <class Number>
Number DenseWeights::sum_by_product(const QueryBlock& block, Number* sums) const {
  const auto own = [](const Block& x) -> const Number& {
    return *reinterpret_cast<const Number*>(&x);
  };
  const Index n = model_.samples().n;
  Block room[kLeaf + kTogether];
  for (int k = 0; k < kLeaf / kBlock; ++k) room[k] = 0.0;  // Whole blocks go through exp.
  Number* __restrict weights = reinterpret_cast<Number*>(room), total = 0.0;
  for (Index begin = 0; begin < n; begin += kLeaf) {
    if (begin % (256 * kLeaf) == 255 * kLeaf) checkpoint();
    const int count = filled(kLeaf, begin, n);
    with_dimension(coefficients_->size, [&](auto size) {
      multiply_rows(size, monomials_.data(), &coefficients_->rows[begin * (size + 2)],
                    block.steepness, count, weights);
    });
    // The shared term cancels where the weights are scaled to sum to 1.
    for (int j = 0; model_.process && j < count; ++j) weights[j] += own(shared_);
    exp2_each(room, ceil_div(count * sizeof(Number), sizeof(Block)));
    for (int j = 0, end = block.may_leave_out(begin) ? count : 0; j < end; ++j) {
      const Block kept = keep(~block.leaves_out(begin + j), Block(weights[j]));
      weights[j] = own(kept);
    }
    Number mass = weights[0];
    for (int j = 1; j < count; ++j) mass += weights[j];
    total += mass;
    add_terms(*model_.table, begin, count, weights, sums);
  }
  return total;
}

void DenseWeights::sum_by_differences(const QueryBlock& block, Block* sums) const {
  Block weights[kLeaf];
  for (Index begin = 0, n = model_.samples().n; begin < n; begin += kLeaf) {
    if (begin % (256 * kLeaf) == 255 * kLeaf) checkpoint();
    const int count = filled(kLeaf, begin, n);
    model_.kernel->log_weights(block.x.data(), block.steepness, begin, count, weights);
    apply_profile(model_.process->smoothness, weights, count);
    add_terms(*model_.table, begin, count, weights, sums);
  }
}

}  // namespace spd
