#include <vector>

#include "embeddings/kernels.h"

namespace spd::embeddings {
namespace {

class CallbackTile final : public Tile {
 public:
  explicit CallbackTile(const BlockFunction& function) : function_(function) {}

  void set_rows(Points rows) override { rows_ = rows; }

  // The kernel is symmetric, so asking for the transpose puts the rows side by side, as lanes are.
  void set_columns(Points columns) override {
    transpose_.resize(columns.count * rows_.count);
    function_(columns, rows_, transpose_.data());
  }

  void fill(Index row, Index begin, Index end, Block* values) override {
    const int height = filled(kBlock, row, rows_.count);
    for (Index j = begin; j < end; ++j, ++values) {
      const double* from = &transpose_[j * rows_.count + row];
      if (height == kBlock) {
        std::memcpy(values->data(), from, sizeof(Block));
      } else {
        for (int lane = 0; lane < kBlock; ++lane)
          (*values)[lane] = from[std::min(lane, height - 1)];
      }
    }
  }

 private:
  const BlockFunction& function_;
  Points rows_{};
  std::vector<double> transpose_;
};

class CallbackKernel final : public Kernel {
 public:
  explicit CallbackKernel(BlockFunction function) : function_(std::move(function)) {}

  // Large enough to outweigh a call into Python. Smaller for long records, because a kernel written
  // with broadcasting holds rows × columns × size numbers.
  Plan plan(Index size) const override {
    const Index side = size <= 256 ? 256 : 64;
    return {side, side, 10.0};
  }
  std::unique_ptr<Tile> tile(Index) const override {
    return std::make_unique<CallbackTile>(function_);
  }

 private:
  BlockFunction function_;
};

}  // namespace

std::unique_ptr<Kernel> callback_kernel(BlockFunction function) {
  return std::make_unique<CallbackKernel>(std::move(function));
}

}  // namespace spd::embeddings
