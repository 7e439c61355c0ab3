#include "means/high_power.h"

#include "linalg/eigen_view.h"
#include "linalg/spectrum.h"

namespace spd {
namespace {

constexpr double kAccepted = 1e-2;  // Eigenvalues this near the top have all but two digits.
// A squared projection of a unit vector that is below this is the rounding of a zero.
constexpr double kRoundingSquared = 1e-26;

}  // namespace

void high_power_mean(const PhiTable& table, std::span<const LogWeight> weights, int lane,
                     Block* packed) {
  const int p = table.p;
  const double t = std::clamp(table.generator.power, -1e18, 1e18);  // The limit, to rounding.
  const Index terms = std::ssize(weights) * p;

  double top = -kInfinity, total = 0;
  for (const LogWeight& weight : weights) top = std::max(top, weight.bits);
  for (const LogWeight& weight : weights) total += std::exp2(weight.bits - top);
  RowMajorMatrix directions(terms, p), basis = RowMajorMatrix::Identity(p, p);
  std::vector<double> sizes(terms);
  for (Index term = 0; const LogWeight& weight : weights) {
    for (int k = 0; k < p; ++k, ++term) {
      const double value = table.values[weight.sample * p + k];
      sizes[term] = (weight.bits - top) + t * std::log2(value / table.scale);
      for (int i = 0; i < p; ++i) {
        directions(term, i) = table.vectors[(weight.sample * p + i) * p + k];
      }
    }
  }

  Spectrum<1> mean(p);
  for (int left = p; left > 0;) {
    checkpoint();
    const Eigen::VectorXd squares = directions.rowwise().squaredNorm();
    double level = -kInfinity;
    for (Index term = 0; term < terms; ++term) {
      if (squares[term] < kRoundingSquared) sizes[term] = -kInfinity;
      level = std::max(level, sizes[term]);
    }
    Matrices<1> sum(left);
    for (Index term = 0; term < terms; ++term) {
      const double size = std::exp2(std::max(sizes[term] - level, -900.0));
      for (int i = 0; i < left; ++i) {
        for (int j = 0; j < left; ++j)
          sum(i, j) += size * (directions(term, i) * directions(term, j));
      }
    }
    Spectrum<1> spectrum(left);
    spectrum.decompose(sum);
    spectrum.sort();
    const auto turn = as_eigen(spectrum.vectors);
    basis = basis.lazyProduct(turn).eval();
    const double accepted = kAccepted * spectrum.largest()[0];
    do {
      --left;
      const double bits = level + std::log2(spectrum.values[left][0] / total);
      mean.values[left] = std::exp2(bits / t) * table.scale;
      as_eigen(mean.vectors).col(left) = basis.col(left);
    } while (left > 0 && spectrum.values[left - 1][0] > accepted);
    basis = basis.leftCols(left).eval();
    directions = directions.lazyProduct(turn.leftCols(left)).eval();
  }
  Matrices<1> result(p);
  mean.compose(result);
  for (int i = 0; i < p; ++i) {
    for (int j = 0; j <= i; ++j) (*packed++)[lane] = result(i, j)[0];
  }
}

}  // namespace spd
