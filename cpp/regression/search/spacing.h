// How far apart the samples lie, and so how narrow a bandwidth may be.
//
// Leave-one-out cannot see that a bandwidth is too narrow. On a lattice a left-out point averages
// its tied neighbours however small h is, while a real query gets the nearest alone: a staircase.
// So the search stops at a standard deviation of about half the spacing.
#pragma once

#include <functional>

#include "regression/samples.h"

namespace spd {

// Each is a variance, in the units of the squared distances that were measured.
struct Floors {
  double usual = 0;     // From the median distance to a distinct neighbour. Zero if there is none.
  double crowded = 0;   // The same for the tenth of the samples that are closest together.
  double clusters = 0;  // From the distance between tight clusters, if most samples lie in such.
  double plateau = 0;   // Wide enough to average a cluster, and too narrow to reach the next.

  // Which of these applies, given the loss at several bandwidths.
  double choose(const std::function<std::vector<double>(const std::vector<double>&)>& losses) const;
};

// `squares(i, out)` gives the squared distance from sample i to every sample, by the caller's
// indices, and zero for those that coincide with it. If the samples are the `levels` of a factor, a
// bandwidth may keep them apart altogether.
Floors find_floors(const Design& design, int dimension, bool are_levels,
                   const std::function<void(Index, double*)>& squares, Execution& execution);

}  // namespace spd
