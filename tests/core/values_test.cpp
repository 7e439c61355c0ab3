// Checks the core against closed forms, without Python, for a CPU on which NumPy may not start.
// `.ci/run old_cpu` links this with the baseline module's object files.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "embeddings/kernels.h"
#include "embeddings/sums.h"
#include "means/mean.h"
#include "spd/divergences.h"

namespace {

using namespace spd;

constexpr Index kCount = 37;  // Whole blocks and a part of one.

void require_near(double found, double expected, const char* what) {
  if (std::abs(found - expected) <= 1e-11 * (1 + std::abs(expected))) return;
  std::fprintf(stderr, "failed: %s is %.17g, not %.17g\n", what, found, expected);
  std::exit(1);
}

double log_eigenvalue(double t, int k) { return t * (k + 1) / 200 - 0.1 * k; }

// H diag(f(log λₖ(t))) H for the reflection H = I − (2/p) 11ᵀ. All of these commute.
template <class Function>
void append_matrix(std::vector<double>& stack, int p, double t, Function f) {
  for (int i = 0; i < p; ++i) {
    for (int j = 0; j < p; ++j) {
      double sum = 0;
      for (int k = 0; k < p; ++k) {
        sum += ((i == k) - 2.0 / p) * ((j == k) - 2.0 / p) * f(log_eigenvalue(t, k));
      }
      stack.push_back(sum);
    }
  }
}

void check_matrices(int p, Execution& execution) {
  const auto exponential = [](double x) { return std::exp(x); };
  std::vector<double> first, second, logs, mean, out(kCount * p * p);
  for (Index t = 0; t < kCount; ++t) {
    append_matrix(first, p, t, exponential);
    append_matrix(second, p, 2 * t + 1, exponential);
    append_matrix(logs, p, t, [](double x) { return x; });
  }
  append_matrix(mean, p, (kCount - 1) / 2.0, exponential);
  const Array matrices = Array::of_matrices("P", first.data(), kCount, p);

  logarithms(matrices, out.data(), execution);
  for (std::size_t i = 0; i < logs.size(); ++i) require_near(out[i], logs[i], "a logarithm");

  riemann_distances(matrices, Array::of_matrices("Q", second.data(), kCount, p), true, out.data(),
                    execution);
  for (Index t = 0; t < kCount; ++t) {
    double sum = 0;
    for (int k = 0; k < p; ++k) {
      sum += std::pow(log_eigenvalue(2 * t + 1, k) - log_eigenvalue(t, k), 2);
    }
    require_near(out[t], sum, "a squared distance");
  }

  const std::vector<double> ones(kCount, 1.0);
  const Array weights("weights", ones.data(), false, {{kCount, sizeof(double)}}, 1);
  weighted_means(matrices, weights, {}, out.data(), execution);
  for (std::size_t i = 0; i < mean.size(); ++i) require_near(out[i], mean[i], "a geometric mean");
}

void check_kernel_sum(Execution& execution) {
  std::vector<double> x, a;
  for (Index i = 0; i < 5 * kCount; ++i) x.push_back(std::sin(i)), a.push_back(1.0 / (i + 1));
  double expected = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j) {
      expected += a[i] * a[j] * std::exp(-2 * std::pow(x[i] - x[j], 2));
    }
  }
  const embeddings::Points points{x.data(), std::ssize(x), 1};
  const double found = embeddings::inner_product(*embeddings::gaussian_kernel(0.5),
                                                 {points, a.data()}, {points, a.data()}, execution);
  require_near(found, expected, "a kernel sum");
}

}  // namespace

int main() {
  Execution execution;
  execution.threads = [] { return 2; };
  execution.poll = [](double) {};
  for (const int p : {1, 2, 3, 4, 7, 24, 70}) check_matrices(p, execution);
  check_kernel_sum(execution);
  std::puts("The core's values are right.");
}
