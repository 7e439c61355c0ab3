#include "regression/search/spacing.h"

#include <bit>

#include "core/progress.h"

namespace spd {
namespace {

constexpr Index kSpacingVotes = 65;  // Samples that settle a median.
constexpr double kClusterGap = 36;   // The ratio of squared distances across the edge of a cluster.
constexpr double kLevelsApart = 0.1;  // At this share of their spacing, levels do not mix.

// One sample's squared distances to the others.
struct Surroundings {
  double nearest = 0;
  double inside = 0, outside = 0;  // The farthest in its cluster, if any, and the nearest beyond.
  double ties = 0, members = 0;    // The samples at its site, and in its cluster.
};

// Sorts only by binary exponent, which is enough to see a gap.
Surroundings survey(std::span<const double> squares, const std::vector<Index>& counted) {
  struct Bin {
    double count = 0, least = kInfinity, most = 0;
  };
  std::vector<Bin> bins(512);
  Surroundings found;
  for (Index j : counted) {
    Bin& bin = bins[std::bit_cast<std::uint64_t>(squares[j]) >> 54];
    ++bin.count, bin.least = std::min(bin.least, squares[j]),
                 bin.most = std::max(bin.most, squares[j]);
  }
  double seen = found.ties = found.members = bins[0].count, last = 0;
  for (const Bin& bin : std::span(bins).subspan(1)) {
    if (bin.count == 0) continue;
    if (last == 0) {
      found.nearest = found.outside = bin.least;
    } else if (bin.least > kClusterGap * last && 2.9 * seen <= counted.size()) {
      found.inside = last, found.outside = bin.least, found.members = seen;
    }
    seen += bin.count, last = bin.most;
  }
  return found;
}

// The share of the spacing that predicts a smooth field best between lattice points. A wider kernel
// leaves less of a staircase but more bias at the edges, which count for less on a longer axis.
double share_of_spacing(double sites, int dimension) {
  return 0.45 + 0.055 * std::max(0.0, std::log(sites) / dimension - std::log(8));
}

}  // namespace

Floors find_floors(const Design& design, int dimension, bool are_levels,
                   const std::function<void(Index, double*)>& squares, Execution& execution) {
  const ProgressRange instant(execution, 0.0, 0.0);
  const Index n = design.points.count();
  std::vector<Index> counted;
  for (Index i = 0; i < n; ++i) {
    if (!design.weights || design.weights[i] > 0) counted.push_back(i);
  }
  const Index size = std::ssize(counted), votes = std::min(size, kSpacingVotes);
  std::vector<Surroundings> found(votes);
  parallel_for(execution, votes, grain_for(n * (3.0 + dimension)), [&](Index begin, Index end) {
    Buffer row(n);
    for (Index k = begin; k < end; ++k) {
      // Steps of the golden ratio follow no pattern that the rows may have.
      const double place = std::fmod(k * std::numbers::phi, 1.0);
      squares(counted[votes == size ? k : static_cast<Index>(place * size)], row.data());
      found[k] = survey({row.data(), row.data() + n}, counted);
    }
  });
  const auto quantile = [&](double Surroundings::* member, double share) {
    std::ranges::sort(found, {}, member);
    return found[static_cast<Index>(share * (votes - 1))].*member;
  };
  const auto squared_share = [&](double Surroundings::* together) {
    double sites = 0;
    for (const Surroundings& each : found) sites += size / (each.*together * votes);
    return std::pow(are_levels ? kLevelsApart : share_of_spacing(sites, dimension), 2);
  };
  Floors floors{squared_share(&Surroundings::ties) * quantile(&Surroundings::nearest, 0.5),
                squared_share(&Surroundings::ties) * quantile(&Surroundings::nearest, 0.1)};
  if (const double inside = quantile(&Surroundings::inside, 0.5); inside > 0 && !are_levels) {
    const double outside = quantile(&Surroundings::outside, 0.5);
    floors.clusters = squared_share(&Surroundings::members) * outside;
    floors.plateau = std::min(4 * inside, outside / 25);
  }
  return floors;
}

double Floors::choose(
    const std::function<std::vector<double>(const std::vector<double>&)>& losses) const {
  // The losses at `first`, and then at a few bandwidths from `high` down to `low`.
  const auto scan = [&](double first, double high, double low) {
    const int steps = std::clamp(static_cast<int>(std::ceil(0.5 * std::log2(high / low))), 1, 8);
    std::vector<double> bandwidths{first};
    for (int k = 0; k <= steps; ++k)
      bandwidths.push_back(high * std::pow(low / high, 1.0 * k / steps));
    return losses(bandwidths);
  };
  if (clusters > usual) {
    // Clusters are replicates unless the field changes within them by a fair part of what it does
    // between them.
    const std::vector<double> found = scan(clusters, std::max(plateau, usual), usual);
    const double gain = found[1] - *std::min_element(found.begin() + 1, found.end());
    if (gain < 0.1 * found[0]) return clusters;
  } else if (16 * crowded < usual) {
    // A crowded region may hold detail that is worth a coarser picture elsewhere.
    const std::vector<double> found = scan(usual, usual / 4, crowded);
    if (std::ranges::min(found) < 0.6 * found[0]) return crowded;
  }
  return usual;
}

}  // namespace spd
