#include "means/riemann_mean.h"

#include <numeric>
#include <optional>

#include "linalg/batched/exponential.h"
#include "means/weights.h"
#include "spd/functions.h"
#include "spd/reader.h"
#include "spd/relative_eigenvalues.h"

namespace spd {
namespace {

constexpr double kTolerance = 5e-14;  // On ‖T‖ / p.
constexpr int kTypicalSteps = 10;

// The lanes are samples, so an iterate is the same in every lane.
template <int W>
struct Iterate {
  explicit Iterate(int p) : mean(p), cholesky(p), shape(p) {}

  Matrices<W> mean;
  Cholesky<W> cholesky;
  // T = shape + size · I with a traceless shape. Along I the Hessian is 1, so a full step is exact.
  Matrices<W> shape;
  double size = 0, norm = 0, curvature = 1;
};

template <int W>
class TangentSum {
 public:
  explicit TangentSum(const Array& samples)
      : reader_(samples), relative_(samples.columns()), sum_(samples.columns()) {}

  // Writes the share of samples [begin, end) in the entries of T, and then in c.
  void add(const Iterate<W>& at, const double* weights, Index begin, Index end, double* to) {
    std::ranges::fill(sum_, 0.0);
    Lanes<W> curvature = 0.0;
    for (Index start = begin; start < end; start += W) {
      if (start % (64 * W) == 0) checkpoint();
      reader_.symmetric(start);
      relative_.compare(reader_.matrix, at.mean, at.cholesky.whitener, at.cholesky.scale, true);
      const Lanes<W> weight = Lanes<W>::load(weights + start);
      const Lanes<W> spread = max(1e-4, relative_.logs.largest() - relative_.logs.smallest());
      curvature += weight * spread * (0.5 + 1.0 / (exp(spread) - 1.0));
      relative_.logs.compose(reader_.matrix);
      for (Index k = 0; k < sum_.size(); ++k) sum_.data()[k] += weight * reader_.matrix.data()[k];
    }
    for (const Lanes<W>& entry : sum_) *to++ = lane_sum(entry);
    *to = lane_sum(curvature);
  }

 private:
  Reader<W> reader_;
  RelativeEigenvalues<W> relative_;
  Matrices<W> sum_;
};

// A sum over the samples is cut into parts that threads can share. Each has a matrix to keep.
Index part_length(Index count, int p, int width) {
  const Index most_parts = std::clamp<Index>((1 << 23) / (p * p), 2, 64);
  return std::max(grain_for(spectral_nanoseconds(p), width),
                  ceil_div(count, most_parts * width) * width);
}

// Runs serial work as a loop of one task, since checkpoint() sees Ctrl-C only inside a loop.
template <class Work>
void alone(Execution& execution, Work work) {
  parallel_for(execution, 1, 1, [&](Index, Index) { work(); });
}

template <int W>
class Descent {
 public:
  Descent(const Array& samples, Execution& execution)
      : p_(samples.columns()),
        samples_(samples),
        used_(samples),
        execution_(execution),
        weights_(samples.count() + W),
        sum_(used_),
        current_(p_),
        trial_(p_),
        spectrum_(p_),
        growth_(p_),
        frame_(p_),
        scratch_(p_) {}

  void solve(const Array& weights, Index row, double* out) {
    choose_samples(weights, row);
    alone(execution_, [&] { start_at_heaviest(); });
    evaluate(current_);

    double step = 2 / (1 + current_.curvature);
    while (current_.norm > kTolerance * p_) {
      const double safe_step = 1 / current_.curvature;
      alone(execution_, [&] { advance(step); });
      evaluate(trial_);
      if (trial_.norm < current_.norm * (1 - 0.25 * safe_step)) {
        alone(execution_, [&] { step = next_step(step); });
        std::swap(current_, trial_);
      } else if (step > safe_step) {
        step = safe_step;
      } else {
        require_range(is_finite(Lanes<1>(trial_.norm)), weights, row, "a mean");
        break;
      }
    }
    current_.mean.store(out, row, 1);
  }

 private:
  // Keeps the samples whose weight is not zero.
  void choose_samples(const Array& weights, Index row) {
    read_weights(weights, row, weights_.data());
    used_ = samples_;
    const auto end = weights_.end() - W;
    if (std::find(weights_.begin(), end, 0.0) == end) return;
    indices_.clear();
    for (Index i = 0; i < samples_.count(); ++i) {
      if (weights_[i] > 0) indices_.push_back(i);
    }
    std::fill(std::remove(weights_.begin(), end, 0.0), end, 0.0);
    used_ = samples_.select(indices_);
  }

  // From a sample, the iterates are congruence invariant, and one sample gives itself exactly.
  void start_at_heaviest() {
    Reader<1> reader(used_);
    reader.symmetric(std::ranges::max_element(weights_) - weights_.begin());
    std::ranges::transform(reader.matrix, current_.mean.begin(), [](auto& x) { return x[0]; });
  }

  void evaluate(Iterate<W>& at) {
    alone(execution_, [&] { at.cholesky.factor(at.mean); });
    at.norm = kInfinity;
    if (!all(is_finite(at.cholesky.condition_bound()))) return;

    const Index count = used_.count(), length = part_length(count, p_, W);
    const Index record = at.mean.size() + 1;
    parts_.resize(ceil_div(count, length) * record);
    parallel_for(execution_, count, length, [&](Index begin, Index end) {
      double* to = &parts_[begin / length * record];
      if (begin == 0) return sum_.add(at, weights_.data(), begin, end, to);
      TangentSum<W>(used_).add(at, weights_.data(), begin, end, to);
    });
    for (Index part = record; part < std::ssize(parts_); part += record) {
      for (Index k = 0; k < record; ++k) parts_[k] += parts_[part + k];
    }
    const auto entries = std::span(parts_).first(record - 1);
    at.curvature = std::max(1.0, parts_[record - 1]);
    at.norm = std::sqrt(std::inner_product(entries.begin(), entries.end(), entries.begin(), 0.0));
    at.size = 0;
    for (int i = 0; i < p_; ++i) at.size += entries[i * (p_ + 1)] / p_;
    for (int i = 0; i < p_; ++i) entries[i * (p_ + 1)] -= at.size;
    std::ranges::copy(entries, at.shape.begin());
  }

  void advance(double step) {
    growth_ = current_.shape;
    growth_ *= 0.5 * step;
    expm(growth_, 1.0, spectrum_, scratch_);
    multiply(current_.cholesky.lower, growth_, frame_);
    multiply_symmetric(frame_, frame_, trial_.mean);
    trial_.mean *= current_.cholesky.scale * std::exp(current_.size);
  }

  // The step that would have shrunk ‖T‖ most, judged by how T changed.
  double next_step(double step) {
    // The old T is carried along the geodesic by the rotation L_new⁻¹ L exp(θT/2), up to scale.
    frame_.transpose();
    multiply(trial_.cholesky.whitener, frame_, growth_);
    Matrices<W>& before = current_.shape;
    congruence(growth_, before, scratch_);
    before *= p_ / growth_.inner(growth_);
    const double old_square = before.inner(before)[0], overlap = before.inner(trial_.shape)[0];
    const double change_square = old_square - 2 * overlap + trial_.shape.inner(trial_.shape)[0];
    const double best = step * (old_square - overlap) / change_square;
    return std::max(1 / trial_.curvature, std::min(1.0, best));
  }

  const int p_;
  const Array& samples_;
  Array used_;
  Execution& execution_;
  std::vector<Index> indices_;
  std::vector<double> weights_, parts_;
  TangentSum<W> sum_;
  Iterate<W> current_, trial_;
  Spectrum<W> spectrum_;
  Matrices<W> growth_, frame_, scratch_;
};

}  // namespace

void riemann_means(const Array& samples, const Array& weights, double* out, Execution& execution) {
  const int p = samples.columns();
  const Index count = samples.count(), rows = weights.count();
  require_definite(samples, execution);
  with_width(p, count, [&]<int W>() {
    const auto solve = [&](Index begin, Index end) {
      std::optional<Descent<W>> descent;
      alone(execution, [&] { descent.emplace(samples, execution); });
      for (Index row = begin; row < end; ++row) descent->solve(weights, row, out);
    };
    // Threads share the rows or the samples, whichever give more tasks. The sums are the same.
    if (rows < ceil_div(count, part_length(count, p, W))) return solve(0, rows);
    const double cost = kTypicalSteps * static_cast<double>(count + W) * spectral_nanoseconds(p);
    parallel_for(execution, rows, grain_for(cost), solve);
  });
}

}  // namespace spd
