#include "regression/model.h"

#include "regression/weights/dense.h"
#include "regression/weights/local_linear.h"
#include "spd/reader.h"

namespace spd {
namespace {

double largest_entry(const double* row, Index size) {
  double largest = 0;
  for (Index k = 0; k < size; ++k) largest = std::max(largest, std::abs(row[k]));
  return largest;
}

}  // namespace

Model::Model(std::shared_ptr<const Kernel> of, std::shared_ptr<const PhiTable> rows, int degree,
             std::optional<Process> given)
    : kernel(std::move(of)), table(std::move(rows)), degree(degree), process(std::move(given)) {
  for (Index i = 0; process && i < samples().n; ++i) {
    coefficient_sum_ += largest_entry(&table->rows[i * table->stride], table->stride);
  }
}

Model Model::of_process(const Array& centres, std::span<const double> scales, double smoothness,
                        const Array& coefficients, const Array& mean, Execution& execution) {
  const auto samples =
      std::make_shared<Samples>(Design{centres}, Metric::of_scales(scales), execution);
  const auto table = std::make_shared<PhiTable>(coefficients, samples->rank);
  // The mean's own size goes into the table's scale, so that the units of P cost no digits.
  Reader<1> reader(mean);
  reader.symmetric(0);
  double size = 0;
  for (int i = 0; i < table->p; ++i) size += reader.matrix(i, i)[0] / table->p;
  if (std::abs(size) > 300) mean.refuse(0, "is too large for the logarithm of a matrix");
  for (int i = 0; i < table->p; ++i) reader.matrix(i, i) -= size;
  table->scale = std::exp(size);
  // A trend is followed only as far as the library would accept its matrices.
  table->smallest = 2e6 / kInputRange, table->largest = kInputRange / 2e6;
  table->unit_ratio =
      std::exp((reader.matrix.largest_diagonal() - reader.matrix.smallest_diagonal())[0]);
  Process process{std::vector<double>(table->stride), smoothness};
  reader.matrix.pack(reinterpret_cast<Lanes<1>*>(process.mean.data()));
  return {std::make_shared<Kernel>(samples, Shape::kIsotropic, nullptr, execution), table, 0,
          process};
}

double Model::cutoff(double precision) const {
  if (process) return precision + std::log2(1 + coefficient_sum_);
  return precision + std::log2(samples().n) + table->leverage_bits() +
         degree * LocalLinear::kLeverageBits;
}

bool Model::suits_float32() const {
  if (table->form != Form::kLogarithm || table->p != 3) return false;
  if (!(table->scale > 1e-20 && table->scale < 1e20)) return false;
  // The rounding of the sum is about this many units in the last place.
  const Index n = samples().n;
  return (process ? coefficient_sum_ + largest_entry(process->mean.data(), table->stride)
                  : largest_entry(table->rows.data(), n * table->stride) * (1 + std::sqrt(n))) < 50;
}

const DenseCoefficients& Model::dense_coefficients() const {
  std::call_once(lazy_->once,
                 [&] { lazy_->coefficients = std::make_shared<DenseCoefficients>(*kernel); });
  return *lazy_->coefficients;
}

}  // namespace spd
