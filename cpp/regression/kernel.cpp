#include "regression/kernel.h"

#include "spd/blocks.h"
#include "spd/reader.h"

namespace spd {
namespace {

// ‖x - point‖² for N consecutive points, which share the loads of x.
template <int N>
SPD_INLINE void plain_squares(auto d, const Block* __restrict x, const double* __restrict point,
                              Block* __restrict squares) {
  for (int k = 0; k < d; ++k) {
    for (int j = 0; j < N; ++j) {
      const Block offset = x[k] - point[j * d + k];
      squares[j] = k == 0 ? offset * offset : squares[j] + offset * offset;
    }
  }
}

SPD_INLINE Block shaped_square(auto d, const Block* __restrict x, const double* __restrict point,
                               const double* __restrict whitener) {
  Block square = 0.0;
  for (int i = 0; i < d; ++i) {
    Block sum = *whitener++ * (x[0] - point[0]);
    for (int k = 1; k <= i; ++k) sum += *whitener++ * (x[k] - point[k]);
    square = i == 0 ? sum * sum : square + sum * sum;
  }
  return square;
}

}  // namespace

Kernel::Kernel(const Design& of, Shape shape, const Array* matrices, Execution& execution)
    : design(of), amplitudes(of.n), unit_steepness_(0.5L * log2e * of.unit * of.unit) {
  const int d = design.d;
  for (Index i = 0; i < design.n; ++i) {
    const double weight = design.weights[i];
    amplitudes[i] =
        weight == 1 || (weight > 0 && shape == Shape::kDistance) ? 0 : std::log2(weight);
  }
  Buffer curvatures;
  if (shape == Shape::kMatrix || shape == Shape::kInverse) {
    curvatures = take_shapes(shape == Shape::kInverse, *matrices, execution);
  }
  const double top = std::ranges::max(amplitudes);
  for (double& amplitude : amplitudes) amplitude -= top;

  bounds_.resize(design.nodes.size() * (d + 1));
  for (Index index = std::ssize(design.nodes) - 1; index >= 0; --index) {
    const Node& node = design.nodes[index];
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
}

Buffer Kernel::take_shapes(bool inverse, const Array& matrices, Execution& execution) {
  const int d = design.d;
  const Index q = packed_size(d);
  whiteners_ = Buffer(design.n * q);
  Buffer curvatures(design.n * d);
  Matrices<1> first(d);
  matrices.load(0, first.data());
  const double common = binade(first.largest_diagonal())[0];
  unit_steepness_ *= inverse ? common : 1 / common;

  for_each_range(execution, design.n, d, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(matrices);
    Cholesky<W> cholesky(d);
    Matrices<W> root(d), covariance(d);
    std::vector<Lanes<W>> packed(q), deviation(d), least(d);
    for (Index start = begin; start < end; start += W) {
      reader.definite(start, cholesky);
      const Lanes<W> relative = cholesky.scale * (1 / common);
      require_range((relative > 1e-301) & (relative < 1e301), matrices, start,
                    "a ratio to the first matrix");
      if (inverse) {
        cholesky.scale = relative;
        cholesky.invert(covariance);
        // Factoring P with its axes reversed gives P = Wᵀ W with W lower triangular.
        std::reverse(reader.matrix.begin(), reader.matrix.end());
        cholesky.factor(reader.matrix);
        std::reverse_copy(cholesky.lower.begin(), cholesky.lower.end(), root.begin());
        root.transpose();
      } else {
        covariance = reader.matrix;
        covariance *= 1 / common;
        root = cholesky.whitener;
      }
      root *= inverse ? sqrt(relative) : 1.0 / sqrt(relative);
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
        const Index i = design.rank[start + lane];
        amplitudes[i] += log_determinant[lane] * log2e;
        store_lane(packed.data(), q, lane, &whiteners_[i * q]);
        store_lane(least.data(), d, lane, &curvatures[i * d]);
      }
    }
  });
  double largest = 0;
  for (Index k = 0; k < design.n * q; ++k) largest = std::max(largest, std::abs(whiteners_[k]));
  stiffest = std::min(largest * largest * q, kLargest);
  return curvatures;
}

double Kernel::steepness(double bandwidth) const {
  return static_cast<double>(std::clamp<long double>(unit_steepness_ / bandwidth, 1e-305, 1e305));
}

Block Kernel::log_weights(const Block* __restrict x, double steepness, Index begin, int count,
                          Block* __restrict out) const {
  const double *point = design.point(begin), *amplitude = &amplitudes[begin];
  Block greatest = -kInfinity;
  with_dimension(design.d, [&](auto d) {
    Block top = -kInfinity;
    const auto put = [&](int j, const Block& square) {
      const Block value = amplitude[j] - steepness * square;
      out[j] = value;
      top = max(value, top);
    };
    int j = 0;
    if (whiteners_) {
      const Index q = packed_size(d);
      const double* whitener = &whiteners_[begin * q];
      for (; j < count; ++j) put(j, shaped_square(d, x, point + j * d, whitener + j * q));
    }
    for (Block squares[2] = {0.0, 0.0}; d > kLargestUnrolled && j + 2 <= count; j += 2) {
      plain_squares<2>(d, x, point + j * d, squares);
      put(j, squares[0]), put(j + 1, squares[1]);
    }
    for (Block square = 0.0; j < count; ++j) {
      plain_squares<1>(d, x, point + j * d, &square);
      put(j, square);
    }
    greatest = top;
  });
  return greatest;
}

double Kernel::log_ratio(const double* x, double steepness, Index i, Index j) const {
  // With a = Wᵢ (x - xᵢ) and b = Wⱼ (x - xⱼ), ‖a‖² - ‖b‖² = (a - b)·(a - b + 2b).
  long double excess = 0;
  for (int row = 0; row < design.d; ++row) {
    long double b = 0, difference = 0;
    for (int k = whiteners_ ? 0 : row; k <= row; ++k) {
      const long double xj = design.point(j)[k], offset = x[k] - xj;
      const long double wi = whitener(i, row, k), wj = whitener(j, row, k);
      b += wj * offset;
      difference += (wi - wj) * offset + wi * (xj - design.point(i)[k]);
    }
    excess += difference * (difference + 2 * b);
  }
  const long double ratio = amplitudes[i] - amplitudes[j] - steepness * excess;
  return static_cast<double>(std::clamp<long double>(ratio, -kLargest, kLargest));
}

double Kernel::squared_distance(const double* x, Index i) const {
  double square = 0;
  for (int row = 0; row < design.d; ++row) square += std::pow(whitened(x, i, row), 2);
  return square;
}

}  // namespace spd
