#include "means/weights.h"

#include "simd/elementary.h"

namespace spd {
namespace {

using Number = Lanes<kRegister>;

// Calls visit(lanes) on all the numbers, padded with zeros.
template <class Visit>
void for_each_register(const double* numbers, Index count, Visit visit) {
  Index i = 0;
  for (; i + kRegister <= count; i += kRegister) visit(Number::load(numbers + i));
  Number rest = 0.0;
  for (int lane = 0; i < count; ++i) rest[lane++] = numbers[i];
  visit(rest);
}

}  // namespace

void read_weights(const Array& weights, Index row, double* to) {
  const Index count = weights.size();
  weights.load(row, reinterpret_cast<Lanes<1>*>(to));
  Number largest = 0.0;
  Mask<kRegister> sound = ~std::uint64_t{0};
  for_each_register(to, count, [&](const Number& weight) {
    sound &= (weight >= 0.0) & (weight <= kLargest);
    largest = max(largest, weight);
  });
  if (!all(sound)) {
    weights.require_finite(row);
    const double* negative = std::find_if(to, to + count, [](double w) { return w < 0; });
    weights.refuse(row, "holds " + show(*negative) + " at index " + std::to_string(negative - to) +
                            "; a weight cannot be negative");
  }
  if (!any(largest > 0.0)) weights.refuse(row, "is all zero; at least one weight must be positive");

  // A power of two first, so that the sum cannot overflow.
  const double shrink = binade_inverse(binade(Number(lane_max(largest))))[0];
  Number sum = 0.0;
  for_each_register(to, count, [&](const Number& weight) { sum += weight * shrink; });
  const double norm = 1 / lane_sum(sum);
  for (Index i = 0; i < count; ++i) to[i] = to[i] * shrink * norm;
}

void read_weights(const Array& weights, Index start, Block* to) {
  const std::span row(to, weights.size());
  weights.load(start, to);
  Block least = 0.0, sum = 0.0;
  for (const Block& weight : row) least = min(weight, least), sum += weight;
  const Block norm = 1.0 / sum;
  for (Block& weight : row) weight *= norm;

  // A row that is wrong, or near the ends of float64, is read again alone.
  const Mask<kBlock> plain = (least >= 0.0) & (sum > 1e-300) & (sum < 1e300);
  for (int lane = 0; lane < kBlock && !all(plain); ++lane) {
    if (plain[lane]) continue;
    std::vector<double> alone(row.size());
    read_weights(weights, std::min(start + lane, weights.count() - 1), alone.data());
    for (std::size_t k = 0; k < row.size(); ++k) row[k][lane] = alone[k];
  }
}

}  // namespace spd
