#include "regression/pipeline.h"

#include "core/progress.h"
#include "linalg/batched/exponential.h"
#include "means/phi_inverse.h"
#include "regression/weights/dense.h"
#include "regression/weights/grid.h"
#include "regression/weights/pruned.h"
#include "spd/blocks.h"

namespace spd {
namespace {

// The strategy to try first. Fills `tables` if it is the grid's.
Strategy choose_strategy(const Model& model, const Queries& queries, const Options& options,
                         std::unique_ptr<GridTables>& tables) {
  const Strategy general = model.process ? Strategy::kDense : Strategy::kPruned;
  // Slopes, and the terms of a high power mean, need the weights a second time.
  if (model.degree == 1 || model.table->values || options.forced == general) return general;
  const bool skips_most =
      !model.process && model.samples().n > 8 * kLeaf &&
      model.kernel->is_local(steepness_of(model.bandwidth), model.cutoff(options.precision));
  if (queries.axes && model.table->form != Form::kCustom &&
      (options.forced ? options.forced == Strategy::kGrid : !skips_most)) {
    tables =
        GridTables::create(model, *queries.axes, options.allows_float32 && model.suits_float32());
    if (tables) return Strategy::kGrid;
  }
  return Strategy::kDense;
}

// One thread's workspace.
class Pipeline {
 public:
  Pipeline(const Model& model, const Queries& queries, Strategy first, const GridTables* tables,
           double cutoff, std::unique_ptr<Output> output)
      : model_(model),
        first_(first),
        cutoff_(cutoff),
        block_(model.samples(), queries),
        dense_(model, cutoff),
        inverse_(
            PhiInverse::create(*model.table, queries.count, model.degree == 1 || model.process)),
        output_(std::move(output)),
        sums_(model.table->stride) {
    if (tables) grid_.emplace(model, *tables), flush_.emplace();
    if (tables && !tables->rows_float.empty()) float_grid_.emplace(model, *tables);
  }

  void answer(Index start, int lanes) {
    block_.move_to(start, lanes);
    if (float_grid_ && answer_in_float32()) return;
    Block total = start_sums(sums_.data());
    const Strategy used = sum(total);
    ++report.blocks[static_cast<int>(used)];
    const Mask<kBlock> doubtful =
        inverse_->apply(sums_.data(), model_.process ? 1.0 : total, lanes);
    for (int lane = 0; model_.table->values && lane < kBlock; ++lane) {
      if (lane >= lanes) {  // Later stages work on whole registers.
        for (Block& entry : sums_) entry[lane] = entry[0];
      } else if (doubtful[lane]) {
        high_power_mean(*model_.table, pruned_->log_weights(lane), lane, sums_.data());
      }
    }
    output_->write(block_, sums_.data());
  }

  Report report;

 private:
  template <class T>
  Lanes<kBlock, T> start_sums(Lanes<kBlock, T>* sums) const {
    const double* mean = model_.process ? model_.process->mean.data() : nullptr;
    for (Index k = 0, q = std::ssize(sums_); k < q; ++k)
      sums[k] = static_cast<T>(mean ? mean[k] : 0);
    return 0;
  }

  Strategy sum(Block& total) {
    if (grid_ && grid_->sum(block_, sums_.data(), total)) return Strategy::kGrid;
    if (first_ != Strategy::kPruned && dense_.sum(block_, sums_.data(), total)) {
      return Strategy::kDense;
    }
    if (!pruned_) pruned_.emplace(*model_.kernel, model_.table.get(), model_.degree, cutoff_);
    pruned_->sum(block_, sums_.data(), total);
    return Strategy::kPruned;
  }

  // The same stages for the geometric mean of 3 x 3 matrices, on twice the lanes to a register.
  bool answer_in_float32() {
    FloatBlock sums[6], total = start_sums(sums);
    if (!float_grid_->sum(block_, sums, total)) return false;
    const FloatBlock norm = model_.process ? 1.0f : 1.0f / total;
    for (FloatBlock& sum : sums) sum *= norm;
    if (!all(series_expm(sums, static_cast<float>(model_.table->scale)))) return false;
    output_->write(block_, sums);
    ++report.blocks[static_cast<int>(Strategy::kGrid)], ++report.in_float32;
    return true;
  }

  const Model& model_;
  const Strategy first_;
  const double cutoff_;
  QueryBlock block_;
  std::optional<GridWeights<double>> grid_;
  std::optional<GridWeights<float>> float_grid_;
  std::optional<registers::FlushUnderflow> flush_;
  DenseWeights dense_;
  std::optional<PrunedWeights> pruned_;
  const std::unique_ptr<PhiInverse> inverse_;
  const std::unique_ptr<Output> output_;
  std::vector<Block> sums_;
};

// Holds the sums of queries from `first` on, for a caller's φ⁻¹.
class HeldSums final : public Output {
 public:
  HeldSums(double* stack, Index first, int p) : stack_(stack), first_(first), p_(p) {}
  using Output::write;
  void write(QueryBlock& block, Block* sums) override {
    store_symmetric(sums, p_, block.lanes, stack_ + (block.start - first_) * p_ * p_);
  }

 private:
  double* stack_;
  Index first_;
  int p_;
};

// Passes the matrices of queries [first, last) from a stack to the output.
void write_stack(const Model& model, const Queries& queries, const double* stack, Index first,
                 Index last, const MakeOutput& make_output, Execution& execution) {
  const int p = model.table->p;
  parallel_for(execution, last - first, grain_for(3.0 * p * p, kBlock),
               [&](Index begin, Index end) {
                 const std::unique_ptr<Output> output = make_output();
                 QueryBlock block(model.samples(), queries);
                 std::vector<Block> matrices(p * p);
                 for (Index start = begin; start < end; start += kBlock) {
                   block.move_to(first + start, filled(kBlock, start, end));
                   load_records(stack + start * p * p, p * p, block.lanes, matrices.data());
                   for (int i = 1; i < p; ++i)
                     std::copy_n(&matrices[i * p], i + 1, &matrices[packed_size(i)]);
                   output->write(block, matrices.data());
                 }
               });
}

}  // namespace

Index query_grain(const Model& model, double extra_nanoseconds) {
  // Among many samples, most are likely to be skipped.
  const double per_sample = 0.1 + 0.02 * (model.samples().d + model.table->stride);
  return grain_for(std::min<Index>(model.samples().n, 2000) * per_sample + extra_nanoseconds,
                   kBlock);
}

void run_pipeline(const Model& model, const Queries& queries, const MakeOutput& make_output,
                  const Options& options, Report& report, Execution& execution) {
  std::unique_ptr<GridTables> tables;
  const Strategy first = choose_strategy(model, queries, options, tables);
  const int p = model.table->p;
  const Index grain = query_grain(model, 0.1 * spectral_nanoseconds(p));
  std::mutex mutex;
  const auto answer = [&](Index from, Index to, const MakeOutput& make) {
    // On a grid a task has whole lines, whose blocks overlap.
    const Index line = tables ? tables->length : 1;
    parallel_for(execution, to - from, tables ? ceil_div(8 * grain, line) * line : grain,
                 [&](Index begin, Index end) {
                   Pipeline pipeline(model, queries, first, tables.get(),
                                     model.cutoff(options.precision), make());
                   for (Index start = from + begin; start < from + end;
                        start += tables ? line : kBlock) {
                     if (!tables) pipeline.answer(start, filled(kBlock, start, from + end));
                     for (Index b = 0; tables && b < tables->blocks; ++b) {
                       pipeline.answer(start + tables->position(b), kBlock);
                     }
                   }
                   const std::lock_guard lock(mutex);
                   for (int k = 0; k < 3; ++k) report.blocks[k] += pipeline.report.blocks[k];
                   report.in_float32 += pipeline.report.in_float32;
                 });
  };
  if (model.table->form != Form::kCustom) return answer(0, queries.count, make_output);

  // A caller's φ⁻¹ runs on the calling thread, on many sums at once.
  const Index at_once = std::min(matrices_per_call(p), queries.count);
  Buffer stack(at_once * p * p);
  for (Index from = 0; from < queries.count; from += at_once) {
    const Index to = std::min(queries.count, from + at_once);
    const ProgressRange part(execution, from, to, queries.count);
    answer(from, to, [&] { return std::make_unique<HeldSums>(stack.data(), from, p); });
    const ProgressRange rest(execution, 1.0, 1.0);
    model.table->invert_custom(stack.data(), to - from, execution);
    write_stack(model, queries, stack.data(), from, to, make_output, execution);
  }
}

}  // namespace spd
