// A read-only view of a caller's float64 or float32 array, with any strides.
//
// The leading axes count items, in C order; the last `item_axes` are one item: a number, a point
// or a matrix. The view knows its argument's name, so any stage can refuse an item by its index.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/parallel.h"
#include "simd/transpose.h"

namespace spd {

// The greatest coordinate of a point, and the greatest diagonal entry of a definite matrix or its
// reciprocal. It is far past any physical unit, and a product of six such numbers is still a
// float64.
inline constexpr double kInputRange = 1e50;

class Array {
 public:
  struct Axis {
    Index length, stride;  // The stride is in bytes.
  };

  Array(std::string name, const void* data, bool is_float32, std::vector<Axis> axes, int item_axes);
  static Array of_matrices(std::string name, const double* data, Index count, int p);

  // The items repeated to fill `shape`, by NumPy's rule. Precondition: the shapes are compatible.
  Array broadcast(std::span<const Index> shape) const;
  // These items only, in this order. Errors still give the caller's index. Keep `items` alive.
  Array select(std::span<const Index> items) const;

  const std::string& name() const { return name_; }
  bool is_float32() const { return is_float32_; }
  Index count() const { return count_; }
  // The numbers in one item, and the length of its last axis (d for points, p for matrices).
  Index size() const { return rows_.length * columns_.length; }
  int columns() const { return static_cast<int>(columns_.length); }
  bool repeats_one_item() const {
    return std::ranges::all_of(axes_, [](Axis axis) { return axis.length == 1 || !axis.stride; });
  }

  void copy(Index item, double* to) const { gather(item, 1, to, 1); }
  // The numbers of one item: in place if they are contiguous float64, or else copied to `room`.
  const double* read(Index item, double* room) const {
    if (is_dense()) return reinterpret_cast<const double*>(data_) + item * size();
    if (!is_contiguous_) return copy(item, room), room;
    std::copy_n(reinterpret_cast<const float*>(data_) + item * size(), size(), room);
    return room;
  }

  // Items from `start` on, one per lane. Lanes past the end repeat the last item.
  template <int W>
  void load(Index start, Lanes<W>* to) const {
    if (is_dense()) {
      const double* records = reinterpret_cast<const double*>(data_) + start * size();
      load_records(records, size(), filled(W, start, count_), to);
      // The next items arrive during the work on these.
      if (const Index step = W * size(); step <= 1024 && start + 3 * W <= count_) {
        for (Index k = 0; k < step; k += 8) __builtin_prefetch(records + 2 * step + k);
      }
    } else {
      gather(start, W, to->data(), W);
    }
  }

  // Throws std::invalid_argument: "name[i, j] cause".
  [[noreturn]] void refuse(Index item, const std::string& cause) const;
  // Refuses an item, with the position inside it, if it holds a NaN, an infinity or a number whose
  // magnitude is past the `limit`. For points, give kInputRange.
  void require_finite(Index item, double limit = kLargest) const;
  void require_finite(Execution& execution, double limit = kLargest) const;

 private:
  bool is_dense() const { return is_contiguous_ && !is_float32_; }
  void index_axes();
  const char* address(Index item) const;
  void gather(Index start, int lanes, double* to, Index entry_stride) const;
  std::string label(Index item, const std::string& inner) const;

  std::string name_;
  const char* data_;
  bool is_float32_, is_contiguous_ = false;
  int item_axes_, added_axes_ = 0;
  std::vector<Axis> axes_;
  Axis rows_{1, 0}, columns_{1, 0};
  Index count_ = 0;
  const Index* selection_ = nullptr;
};

// A number as error messages show it.
std::string show(double value);

}  // namespace spd
