#include "regression/output.h"

#include <numeric>
#include <stdexcept>

#include "means/packed.h"
#include "regression/baseline.h"
#include "spd/reader.h"

namespace spd {
namespace {

// Prepares float64 matrices for rounding to float32. That could make a nearly singular one
// indefinite, so its diagonal is first raised by more than the rounding can take away.
template <int W>
BlockStep float32_guard(int p) {
  return [matrix = Matrices<W>(p), cholesky = Cholesky<W>(p)](QueryBlock& block,
                                                              Block* packed) mutable {
    update_packed(packed, block.lanes, matrix, [&](int) {
      cholesky.factor(matrix);
      const Lanes<W> margin = std::max(8e-6, 2.5e-7 * matrix.p());
      const Lanes<W> factor = 1.0 + keep(~(cholesky.condition_bound() < 1e5), margin);
      for (int i = 0; i < matrix.p(); ++i) {
        matrix(i, i) *= factor;
        if (all((matrix(i, i) > 1e-36) & (matrix(i, i) < 1e38))) continue;
        throw std::invalid_argument("a prediction is outside the range of float32; use float64");
      }
    });
  };
}

// Which packed entry each number of a result is.
std::vector<Index> entries_of_result(int p, std::optional<Order> order) {
  std::vector<Index> entries(p * p);
  std::iota(entries.begin(), entries.end(), 0);
  if (order) entries = packed_places(p, *order);
  for (Index& entry : entries) entry = packed_index(entry / p, entry % p);
  return entries;
}

// What the threads of one call share.
struct OutputPlan {
  void* data;
  std::vector<Index> entries;
  std::optional<SeparableBaseline> separable;
  std::optional<Array> baselines;
};

template <class T>
class MatrixOutput final : public Output {
 public:
  MatrixOutput(std::shared_ptr<const OutputPlan> plan, int p, Index count)
      : plan_(std::move(plan)), staged_(std::min<Index>(std::ssize(plan_->entries), kMostStaged)) {
    if (plan_->baselines) baseline_ = restore_baselines(*plan_->baselines);
    if (sizeof(T) == 4) with_width(p, count, [&]<int W>() { guard_ = float32_guard<W>(p); });
  }

  void write(QueryBlock& block, Block* matrices) override {
    if (plan_->separable) plan_->separable->restore(block, matrices);
    if (baseline_) baseline_(block, matrices);
    if (guard_) guard_(block, matrices);
    store(block, matrices);
  }

  void write(QueryBlock& block, FloatBlock* matrices) override {
    if (plan_->separable) plan_->separable->restore(block, matrices);
    if constexpr (sizeof(T) == 4) store(block, matrices);
  }

 private:
  static constexpr Index kMostStaged = 1024;

  template <class From>
  void store(const QueryBlock& block, const Lanes<kBlock, From>* matrices) {
    const Index size = std::ssize(plan_->entries), *entries = plan_->entries.data();
    const Index* rows = block.queries.rows;
    T* out = static_cast<T*>(plan_->data);
    if (!rows && size <= kMostStaged) {
      for (Index k = 0; k < size; ++k) staged_[k] = convert<T>(matrices[entries[k]]);
      return store_records(staged_.data(), size, block.lanes, out + block.start * size);
    }
    for (int lane = 0; lane < block.lanes; ++lane) {
      T* to = out + (rows ? rows[block.start + lane] : block.start + lane) * size;
      for (Index k = 0; k < size; ++k) to[k] = static_cast<T>(matrices[entries[k]][lane]);
    }
  }

  const std::shared_ptr<const OutputPlan> plan_;
  std::vector<Lanes<kBlock, T>> staged_;
  BlockStep baseline_, guard_;
};

}  // namespace

MakeOutput write_matrices(const Destination& destination, const Queries& queries, int p) {
  const auto plan = std::make_shared<OutputPlan>();
  plan->data = destination.data;
  plan->entries = entries_of_result(p, destination.order);
  if (destination.ciede2000) plan->separable.emplace(*destination.ciede2000, queries.axes);
  if (!destination.roots.empty()) plan->separable.emplace(destination.roots);
  plan->baselines = destination.baselines;
  if (plan->baselines && queries.rows) {
    plan->baselines = plan->baselines->select({queries.rows, queries.rows + queries.count});
  }
  return [plan, p, count = queries.count, is_float32 = destination.is_float32] {
    return is_float32 ? std::unique_ptr<Output>(new MatrixOutput<float>(plan, p, count))
                      : std::unique_ptr<Output>(new MatrixOutput<double>(plan, p, count));
  };
}

}  // namespace spd
