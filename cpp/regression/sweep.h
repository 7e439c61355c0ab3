// Weights along a grid's last axis, if it is evenly spaced, for two products each and not an exp.
//
// A run of kBlock blocks has an anchor in the middle of each. At u steps from the anchor of block
// b, a log-weight is a parabola, ℓ(anchor b) + (slope · u - bend · u²) - 2 bend · kBlock · b u. So
//
//     weight = anchored[b] · along[u] · drift[b][u]:
//
// one block of ordinary weights and one of exponentials for the run, and a table for the whole
// grid. Nothing is carried from block to block, so no error builds up. A run on which a factor
// could leave the range of float64 is answered in the ordinary way.
#pragma once

#include "regression/predictor.h"

namespace spd {

class Sweep {
 public:
  static constexpr Index kRun = kBlock * kBlock;

  // Keep `axes` alive.
  Sweep(const Kernel& kernel, double steepness, double cutoff,
        const std::vector<std::span<const double>>& axes);

  bool applies() const { return !drift_.empty(); }
  Index runs() const { return lines_ * runs_per_line_; }

  // Answers runs [begin, end) of the grid that `queries` loads.
  void answer(Predictor& predictor, const Queries& queries, Index begin, Index end,
              double* out) const;

 private:
  // Fills `along` for a run whose first anchor is x, if its factors stay in range.
  bool find_factors(const double* x, Block* along) const;

  const Kernel& kernel_;
  const double steepness_, cutoff_;
  const Index length_, runs_per_line_;
  Index lines_ = 1;
  double step_ = 0;       // In the design's coordinates.
  double most_bits_ = 0;  // By which a log-weight may differ from that at its anchor.
  Index last_block_ = 0;  // Of a whole run.
  Block offsets_;         // u
  std::vector<Block> drift_;
};

}  // namespace spd
