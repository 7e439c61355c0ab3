// Minimisation within a box by limited-memory BFGS (Nocedal and Wright, chapter 7). Coordinates
// that press against a bound are held there, and each step is projected back into the box.
#pragma once

#include <Eigen/Core>
#include <deque>
#include <vector>

namespace spd {

using Vector = Eigen::VectorXd;

struct Trial {
  Vector at, gradient;
  double value;
};

// `function(at)` gives a Trial. No coordinate moves by more than 1 in a step, and the search
// ends when a step gains less than `tolerance`.
template <class Function>
Trial minimise_in_box(Function&& function, const Vector& start, const Vector& low,
                      const Vector& high, double tolerance, int most_steps) {
  const auto inside = [&](const Vector& x) -> Vector { return x.cwiseMin(high).cwiseMax(low); };
  Trial now = function(inside(start));
  std::deque<std::pair<Vector, Vector>> history;  // Steps and changes of gradient, latest first.
  for (int steps = 0; steps < most_steps; ++steps) {
    Vector free(start.size());
    for (Eigen::Index k = 0; k < free.size(); ++k) {
      free[k] = now.gradient[k] > 0 ? now.at[k] > low[k] : now.at[k] < high[k];
    }
    Vector direction = -now.gradient.cwiseProduct(free);
    std::vector<double> shares;
    for (const auto& [s, y] : history) {
      shares.push_back(s.dot(direction) / s.dot(y));
      direction -= shares.back() * y;
    }
    if (!history.empty()) {
      direction *= history[0].first.dot(history[0].second) / history[0].second.squaredNorm();
    }
    for (std::size_t k = history.size(); k-- > 0;) {
      const auto& [s, y] = history[k];
      direction += (shares[k] - y.dot(direction) / s.dot(y)) * s;
    }
    direction = direction.cwiseProduct(free);
    direction /= std::max(1.0, direction.cwiseAbs().maxCoeff());

    Trial next = now;
    for (int halvings = 0; halvings < 8 && -direction.dot(now.gradient) > 0.1 * tolerance;
         ++halvings) {
      next = function(inside(now.at + direction));
      if (next.value < now.value + 1e-4 * now.gradient.dot(next.at - now.at)) break;
      direction *= 0.4;
    }
    const double gain = now.value - next.value;
    if (gain > 0) {
      const Vector s = next.at - now.at, y = (next.gradient - now.gradient).cwiseProduct(free);
      if (s.dot(y) > 1e-10 * s.norm() * y.norm()) history.emplace_front(s, y);
      if (history.size() > 10) history.pop_back();
      now = next;
    }
    if (gain >= tolerance) continue;
    if (gain > 0 || history.empty()) break;
    history.clear();  // The curvature misled: try straight downhill.
  }
  return now;
}

}  // namespace spd
