// The last stage of the pipeline: what becomes of a block of predicted matrices.
#pragma once

#include <optional>

#include "color/ciede2000.h"
#include "regression/weights/weights.h"
#include "spd/packing.h"

namespace spd {

// One thread's workspace. It may change the packed matrices that it is given.
class Output {
 public:
  virtual ~Output() = default;
  virtual void write(QueryBlock& block, Block* matrices) = 0;
  virtual void write(QueryBlock&, FloatBlock*) {}  // Called only if the results are float32.
};

using MakeOutput = std::function<std::unique_ptr<Output>()>;

// Where predictions go, and in what form.
struct Destination {
  void* data;  // C-ordered, with an item for each query.
  bool is_float32 = false;
  std::optional<Order> order = {};  // Packed rows, and not whole matrices.
  // At most one baseline B, which turns R into B^(1/2) R B^(1/2).
  std::optional<ViewingFactors> ciede2000 = {};
  std::optional<Array> baselines = {};  // Checked already, with an item for each query.
  Axes roots = {};                      // See SeparableBaseline. Well conditioned.
};

// Keep the queries alive.
MakeOutput write_matrices(const Destination& destination, const Queries& queries, int p);

}  // namespace spd
