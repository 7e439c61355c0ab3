// One thread's workspace for the fused loop: weights, then Σ wᵢ φ(Pᵢ), then φ⁻¹, block by block.
#pragma once

#include "means/accumulate.h"
#include "means/finisher.h"
#include "regression/local_linear.h"
#include "regression/queries.h"

namespace spd {

// The weights of a local constant or a local linear fit.
class Weigher {
 public:
  Weigher(const Kernel& kernel, int degree, double cutoff, bool skips)
      : neighbourhood(kernel, cutoff, skips) {
    if (degree == 1) linear_ = std::make_unique<LocalLinear>(kernel.design);
  }

  void locate(const Queries& queries, Index start) {
    queries.load(start, neighbourhood.probe);
    locate();
  }
  // At the queries that are in the neighbourhood's probe.
  void locate() {
    neighbourhood.locate();
    if (linear_) linear_->fit(neighbourhood);
  }

  // As Neighbourhood::for_each_leaf. A linear fit leaves the total as it is.
  template <class Visit>
  Block for_each_leaf(Visit&& visit) {
    return neighbourhood.for_each_leaf([&](Index begin, int count, const Block* weights) {
      visit(begin, count, linear_ ? linear_->adjust(begin, count, weights) : weights);
    });
  }

  Neighbourhood neighbourhood;

 private:
  std::unique_ptr<LocalLinear> linear_;
};

class Predictor {
 public:
  // For a job of `count` queries in all.
  Predictor(const Kernel& kernel, const Transform& transform, int degree, double cutoff, bool skips,
            Index count)
      : size(Index{transform.p} * transform.p),
        kernel_(kernel),
        transform_(transform),
        cutoff_(cutoff),
        may_expand_(degree == 0 && !transform.values && cutoff <= Expansion::kMostCutoff),
        weigher_(kernel, degree, cutoff, skips),
        finisher_(Finisher::create(transform, count, degree == 1)),
        sums_(transform.stride),
        monomials_(kernel.expansion.size()) {}

  // Writes the predictions at queries [begin, end) to their rows of `out`.
  void answer(const Queries& queries, Index begin, Index end, double* out);

  // The same in steps, for a block whose weights come from elsewhere.
  void start(const double* stack) {
    for (Block& sum : sums_) sum = 0.0;
    // The output's cache lines arrive while the weights are found.
    for (Index k = 0; k < std::min<Index>(kBlock * size, 256); k += 8)
      __builtin_prefetch(stack + k, 1);
  }
  void add(Index first, int count, const Block* weights) {
    add(first, count, weights, sums_.data());
  }
  Mask<kBlock> finish(const Block& total, int lanes, double* stack) {
    return finisher_->write(sums_.data(), total, lanes, stack);
  }

  const Index size;  // Of one prediction.

 private:
  template <class Number>
  void add(Index first, int count, const Number* weights, Number* sums) const {
    const Index q = transform_.stride;
    if (q > 1000) checkpoint();
    accumulate(weights, &transform_.table[first * q], q, count, sums);
  }

  // Each fills the sums for the queries in the probe, and returns their total weights.
  Block sum_probe(int lanes);
  template <class Number>
  Number sum_expanded(Number* sums) const;

  const Kernel& kernel_;
  const Transform& transform_;
  const double cutoff_;
  const bool may_expand_;
  Weigher weigher_;
  const std::unique_ptr<Finisher> finisher_;
  std::vector<Block> sums_, monomials_;
};

}  // namespace spd
