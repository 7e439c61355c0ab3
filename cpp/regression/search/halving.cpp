#include "regression/search/halving.h"

namespace spd {
namespace {

constexpr Index kPilotBlocks = 16;
constexpr Index kFirstBlocks = 32;  // At least, in the first round.

std::vector<Index> all_points(const Scan& scan) {
  std::vector<Index> points(scan.size);
  std::iota(points.begin(), points.end(), 0);
  return points;
}

bool is_valley(const std::vector<double>& totals, Index k) {
  return (k == 0 || totals[k - 1] >= totals[k]) &&
         (k + 1 == std::ssize(totals) || totals[k + 1] > totals[k]);
}

// Whether `losses` exceed `best`, block by block, by three standard errors.
bool is_beaten(const std::vector<double>& losses, const std::vector<double>& best) {
  const double count = losses.size(), mean = (sum(losses) - sum(best)) / count;
  double squares = 0;
  for (std::size_t k = 0; k < losses.size(); ++k)
    squares += std::pow(losses[k] - best[k] - mean, 2);
  return mean > 3 * std::sqrt(squares) / count;
}

// Measures `alive` on about `count` blocks, drawn by their shares, and keeps the `most` best of
// them, best first.
void run_round(const Scan& scan, const std::vector<double>& shares, Index count, std::size_t most,
               std::vector<Index>& alive) {
  std::vector<Index> blocks;
  std::vector<double> chances;
  for (const auto& [block, chance] : draw_blocks(shares, count)) {
    blocks.push_back(block), chances.push_back(chance);
  }

  std::vector<double> totals(scan.size, kInfinity);
  std::vector<std::vector<double>> rows(scan.size);
  for (Index i = 0; auto& row : scan.measure(alive, blocks)) {
    for (std::size_t k = 0; k < row.size(); ++k) row[k] /= chances[k];
    totals[alive[i]] = sum(row);
    rows[alive[i++]] = std::move(row);
  }
  std::ranges::sort(alive, {}, [&](Index k) { return std::pair(totals[k], -k); });
  const std::vector<double>& best = rows[alive[0]];
  std::erase_if(alive, [&](Index k) { return is_beaten(rows[k], best); });
  // A second valley is kept in preference to the slopes of the first.
  std::stable_partition(alive.begin(), alive.end(), [&](Index k) { return is_valley(totals, k); });
  alive.resize(std::min(alive.size(), most));
}

// Adds the whole loss at `points` to the totals already known, and returns their local minima.
std::vector<Index> valleys(const Scan& scan, std::span<const Index> points,
                           std::vector<double> totals) {
  for (Index i = 0; const auto& row : scan.measure(points, {})) totals[points[i++]] = sum(row);
  std::vector<Index> found = all_points(scan);
  std::erase_if(found, [&](Index k) { return std::isinf(totals[k]) || !is_valley(totals, k); });
  return found;
}

}  // namespace

std::vector<double> block_shares(std::span<const double> weights) {
  std::vector<double> shares(ceil_div(std::ssize(weights), kBlock));
  for (Index i = 0; i < std::ssize(weights); ++i) shares[i / kBlock] += weights[i];
  return shares;
}

std::vector<std::pair<Index, double>> draw_blocks(const std::vector<double>& shares, Index count) {
  // Systematic sampling in the tree's order, which spreads the blocks over space.
  std::vector<std::pair<Index, double>> drawn;
  const double rate = count / sum(shares);
  double due = 0.5;
  for (Index block = 0; block < std::ssize(shares); ++block) {
    const double chance = std::min(1.0, rate * shares[block]);
    if ((due += chance) < 1) continue;
    due -= 1;
    drawn.emplace_back(block, chance);
  }
  return drawn;
}

std::vector<Index> every_valley(const Scan& scan) {
  return valleys(scan, all_points(scan), std::vector<double>(scan.size));
}

std::vector<Index> successive_halving(const Scan& scan, std::span<const double> weights) {
  std::vector<double> shares = block_shares(weights);
  const Index blocks = std::ssize(shares);

  std::vector<Index> pilot = all_points(scan), alive = pilot;
  run_round(scan, shares, kPilotBlocks, 1, pilot);
  const std::vector<double> losses = scan.measure(pilot, {})[0];
  const double loss = sum(losses), weight = sum(shares);
  for (Index k = 0; loss > 0 && k < blocks; ++k) shares[k] = shares[k] / weight + losses[k] / loss;

  Index stride = 4;
  while (blocks >= 4 * stride * kFirstBlocks) stride *= 4;
  for (std::size_t most = 12; stride >= 4; stride /= 4, most = std::max<std::size_t>(3, most / 2)) {
    run_round(scan, shares, blocks / stride, most, alive);
  }
  std::vector<double> totals(scan.size, kInfinity);
  totals[pilot[0]] = loss;
  std::erase(alive, pilot[0]);
  return valleys(scan, alive, totals);
}

}  // namespace spd
