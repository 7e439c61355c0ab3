#include "regression/kernel.h"

#include <numeric>

#include "spd/blocks.h"
#include "spd/reader.h"

namespace spd {
namespace {

// Log-weights for d <= 3, on so much of a block at a time that x never leaves the registers.
template <int D, bool Shaped>
Block few_dimensions(const Block* x, double steepness, const double* points,
                     const double* amplitudes, const double* whiteners, int count,
                     Block* __restrict out) {
  constexpr int kStep = kRegisterFile / 8 * kRegister;
  using Part = Lanes<kStep>;
  Block greatest;
  for (int at = 0; at < kBlock; at += kStep) {
    Part own[D], top = -kInfinity;
    for (int k = 0; k < D; ++k) own[k] = Part::load(x[k].data() + at);
    const double* whitener = whiteners;
    for (int j = 0; j < count; ++j) {
      Part offset[D], square = 0.0;
      for (int i = 0; i < D; ++i) {
        Part term = offset[i] = own[i] - points[j * D + i];
        if constexpr (Shaped) {
          term = *whitener++ * offset[0];
          for (int k = 1; k <= i; ++k) term += *whitener++ * offset[k];
        }
        square = i == 0 ? term * term : square + term * term;
      }
      const Part value = amplitudes[j] - steepness * square;
      value.store(out[j].data() + at);
      top = max(value, top);
    }
    top.store(greatest.data() + at);
  }
  return greatest;
}

// ‖x - point‖² for N consecutive points, which share the loads of x.
template <int N>
SPD_INLINE void plain_squares(int d, const Block* x, const double* points, Block* out) {
  Block squares[N];
  for (int j = 0; j < N; ++j) squares[j] = 0.0;
  for (int k = 0; k < d; ++k) {
    for (int j = 0; j < N; ++j) {
      const Block offset = x[k] - points[j * d + k];
      squares[j] += offset * offset;
    }
  }
  for (int j = 0; j < N; ++j) out[j] = squares[j];
}

SPD_INLINE Block shaped_square(int d, const Block* x, const double* point, const double* whitener) {
  Block square = 0.0;
  for (int i = 0; i < d; ++i) {
    Block sum = 0.0;
    for (int k = 0; k <= i; ++k) sum += *whitener++ * (x[k] - point[k]);
    square += sum * sum;
  }
  return square;
}

}  // namespace

Kernel::Kernel(std::shared_ptr<const Samples> of, Shape shape, const Array* matrices,
               Execution& execution)
    : samples(*of), amplitudes(of->n), owned_(std::move(of)) {
  const int d = samples.d;
  for (Index i = 0; i < samples.n; ++i) {
    const double weight = samples.weights[i];
    amplitudes[i] =
        weight == 1 || (weight > 0 && shape == Shape::kDistance) ? 0 : std::log2(weight);
  }
  Buffer curvatures;
  if (shape == Shape::kMatrix || shape == Shape::kInverse) {
    curvatures = take_shapes(shape == Shape::kInverse, *matrices, execution);
  }
  const double top = std::ranges::max(amplitudes);
  for (double& amplitude : amplitudes) amplitude -= top;

  bounds_.resize(samples.nodes.size() * (d + 1));
  for (Index index = std::ssize(samples.nodes) - 1; index >= 0; --index) {
    const Node& node = samples.nodes[index];
    double* bound = &bounds_[index * (d + 1)];
    bound[0] = -kInfinity;
    std::fill_n(bound + 1, d, curvatures ? kLargest : 1.0);
    const auto include = [&](double amplitude, const double* least) {
      bound[0] = std::max(bound[0], amplitude);
      for (int k = 0; least && k < d; ++k) bound[k + 1] = std::min(bound[k + 1], least[k]);
    };
    if (node.is_leaf()) {
      for (Index i = node.begin; i < node.end; ++i) {
        include(amplitudes[i], curvatures ? &curvatures[i * d] : nullptr);
      }
    } else {
      for (Index child : {index + 1, node.right}) include(peak(child), curvature(child));
    }
  }
  for (Index k = 0, n = samples.n; n >= 4 * kLeaf && k < 8; ++k) {
    across_ += squared_distance(samples.point(k * n / 16), n - 1 - k * n / 16) / 8;
  }
}

Buffer Kernel::take_shapes(bool inverse, const Array& matrices, Execution& execution) {
  const int d = samples.d;
  const Index q = packed_size(d);
  whiteners_ = Buffer(samples.n * q);
  Buffer curvatures(samples.n * d);

  for_each_range(execution, samples.n, d, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(matrices);
    Cholesky<W> cholesky(d);
    Matrices<W> root(d), covariance(d);
    std::vector<Lanes<W>> packed(q), deviation(d), least(d);
    for (Index start = begin; start < end; start += W) {
      reader.definite(start, cholesky);
      const Lanes<W> scale = cholesky.scale;
      if (inverse) {
        cholesky.invert(covariance);
        // Factoring P with its axes reversed gives P = Wᵀ W with W lower triangular.
        std::reverse(reader.matrix.begin(), reader.matrix.end());
        cholesky.factor(reader.matrix);
        std::reverse_copy(cholesky.lower.begin(), cholesky.lower.end(), root.begin());
        root.transpose();
      } else {
        covariance = reader.matrix;
        root = cholesky.whitener;
      }
      root *= inverse ? sqrt(scale) : 1.0 / sqrt(scale);
      root.pack(packed.data());

      // By diagonal dominance, S is below the diagonal matrix of σₖ Σⱼ |Sₖⱼ| / σⱼ.
      Lanes<W> log_determinant = 0.0;
      for (int k = 0; k < d; ++k) deviation[k] = sqrt(covariance(k, k));
      for (int k = 0; k < d; ++k) {
        Lanes<W> sum = 0.0;
        for (int j = 0; j < d; ++j) sum += abs(covariance(k, j)) / deviation[j];
        least[k] = 0.95 / (deviation[k] * sum);  // An inverse may be a few percent out.
        log_determinant += log(root(k, k));
      }
      for (int lane = 0; lane < filled(W, start, end); ++lane) {
        const Index i = samples.rank[start + lane];
        amplitudes[i] += log_determinant[lane] * log2e;
        store_lane(packed.data(), q, lane, &whiteners_[i * q]);
        store_lane(least.data(), d, lane, &curvatures[i * d]);
      }
    }
  });
  stiffest = 0;
  for (Index i = 0; i < samples.n; ++i) {
    const double* row = &whiteners_[i * q];
    stiffest = std::max(stiffest, std::inner_product(row, row + q, row, 0.0));
  }
  return curvatures;
}

Block Kernel::log_weights(const Block* __restrict x, double steepness, Index begin, int count,
                          Block* __restrict out) const {
  const int d = samples.d;
  const double *points = samples.point(begin), *amplitude = &amplitudes[begin];
  const double* shapes = whiteners_ ? &whiteners_[begin * packed_size(d)] : nullptr;
  if (d <= 3) {
    static constexpr decltype(&few_dimensions<1, false>) kUnrolled[][2] = {
        {few_dimensions<1, false>, few_dimensions<1, true>},
        {few_dimensions<2, false>, few_dimensions<2, true>},
        {few_dimensions<3, false>, few_dimensions<3, true>}};
    return kUnrolled[d - 1][shapes != nullptr](x, steepness, points, amplitude, shapes, count, out);
  }
  int j = 0;
  for (; shapes && j < count; ++j)
    out[j] = shaped_square(d, x, points + j * d, shapes + j * packed_size(d));
  for (; j + 2 <= count; j += 2) plain_squares<2>(d, x, points + j * d, out + j);
  if (j < count) plain_squares<1>(d, x, points + j * d, out + j);
  Block greatest = -kInfinity;
  for (j = 0; j < count; ++j) {
    out[j] = amplitude[j] - steepness * out[j];
    greatest = max(out[j], greatest);
  }
  return greatest;
}

}  // namespace spd
