// Brent's minimisation: parabolas through the three best points, and golden sections where a
// parabola does not shrink the bracket fast enough (Brent 1973, chapter 5).
#pragma once

#include <cmath>
#include <utility>

namespace spd {

struct Evaluated {
  double at, value;
};

// Precondition: left.at < best.at < right.at, and best has the least value.
template <class Function>
Evaluated minimise(Function&& function, Evaluated left, Evaluated best, Evaluated right,
                   double tolerance) {
  constexpr double kGolden = 0.3819660112501051;
  Evaluated second = left, third = right;
  if (third.value < second.value) std::swap(second, third);
  double low = left.at, high = right.at, step = high - low, step_before = step;
  while (std::max(best.at - low, high - best.at) > 2 * tolerance) {
    const double to_second = second.at - best.at, to_third = third.at - best.at;
    const double a = to_second * (third.value - best.value),
                 b = to_third * (second.value - best.value);
    const double vertex = 0.5 * (to_second * a - to_third * b) / (a - b);
    const double wider = high - best.at > best.at - low ? high - best.at : low - best.at;
    const bool parabolic = std::abs(vertex) < 0.5 * std::abs(step_before) &&
                           best.at + vertex > low + tolerance &&
                           best.at + vertex < high - tolerance;
    if (std::abs(vertex) < tolerance && std::abs(step_before) > tolerance) {
      step_before = std::exchange(step, std::copysign(tolerance, wider));
    } else if (parabolic && std::abs(vertex) >= tolerance) {
      step_before = std::exchange(step, vertex);
    } else {
      step_before = wider;
      step = std::copysign(std::max(kGolden * std::abs(wider), tolerance), wider);
    }
    const Evaluated trial{best.at + step, function(best.at + step)};
    if (trial.value < best.value) {
      (step > 0 ? low : high) = best.at;
      third = std::exchange(second, std::exchange(best, trial));
    } else {
      (step > 0 ? high : low) = trial.at;
      if (trial.value <= second.value) {
        third = std::exchange(second, trial);
      } else if (trial.value <= third.value) {
        third = trial;
      }
    }
  }
  return best;
}

}  // namespace spd
