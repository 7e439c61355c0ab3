// For as long as it lives, the loops of a call report their progress as one stretch of the whole.
#pragma once

#include "core/parallel.h"

namespace spd {

class ProgressRange {
 public:
  // `from` and `to` are fractions of the enclosing range.
  ProgressRange(Execution& execution, double from, double to)
      : execution_(execution), begin_(execution.range_begin), end_(execution.range_end) {
    execution.range_begin = std::lerp(begin_, end_, from);
    execution.range_end = std::lerp(begin_, end_, to);
  }
  // The stretch of items [first, last) out of `count`.
  ProgressRange(Execution& execution, Index first, Index last, Index count)
      : ProgressRange(execution, static_cast<double>(first) / count,
                      static_cast<double>(last) / count) {}
  ProgressRange(const ProgressRange&) = delete;
  ~ProgressRange() {
    execution_.range_begin = begin_;
    execution_.range_end = end_;
  }

 private:
  Execution& execution_;
  double begin_, end_;
};

}  // namespace spd
