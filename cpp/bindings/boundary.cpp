#include "bindings/boundary.h"

namespace spd::bindings {
namespace {

void require_dense(const py::array& array) {
  if (!py::isinstance<py::array_t<double, py::array::c_style>>(array) ||
      (array.size() > 0 && reinterpret_cast<std::uintptr_t>(array.data()) % alignof(double) != 0)) {
    throw py::type_error("expected an aligned, C-ordered float64 array");
  }
}

}  // namespace

Array view(std::string name, const py::array& array, int item_axes) {
  const bool is_float64 = py::isinstance<py::array_t<double, 0>>(array);
  if ((!is_float64 && !py::isinstance<py::array_t<float, 0>>(array)) || array.ndim() < item_axes) {
    throw py::type_error(name + " has not been checked");
  }
  std::vector<Array::Axis> axes(array.ndim());
  for (int k = 0; k < array.ndim(); ++k) axes[k] = {array.shape()[k], array.strides()[k]};
  return Array(std::move(name), array.data(), !is_float64, std::move(axes), item_axes);
}

const double* numbers(const py::array& array) {
  require_dense(array);
  return static_cast<const double*>(array.data());
}

double* output(py::array& array) {
  require_dense(array);
  return static_cast<double*>(array.mutable_data());
}

ScalarFunction scalar_function(py::handle function) {
  return [function](std::span<double> values) {
    const py::gil_scoped_acquire held;
    // A copy, because the function may keep its argument after the core has freed the original.
    const py::array_t<double> copy(std::ssize(values), values.data());
    function(copy);
    std::copy_n(copy.data(), values.size(), values.data());
  };
}

Execution execution_for(py::handle jobs) {
  Execution execution;
  execution.threads = [jobs] {
    const py::gil_scoped_acquire held;
    return jobs.attr("threads")().cast<int>();
  };
  execution.poll = [jobs](double done) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    jobs.attr("report")(done);
  };
  return execution;
}

}  // namespace spd::bindings
