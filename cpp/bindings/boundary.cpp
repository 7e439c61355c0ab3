#include "bindings/boundary.h"

#include <thread>

namespace spd::bindings {
namespace {

void require_dense(const py::array& array) {
  if (!py::isinstance<py::array_t<double, py::array::c_style>>(array) ||
      (array.size() > 0 && reinterpret_cast<std::uintptr_t>(array.data()) % alignof(double) != 0)) {
    throw py::type_error("expected an aligned, C-ordered float64 array");
  }
}

// Runs `step`, a call of Python's C interface, and never returns if Python ends the thread there.
template <class Step>
void or_sleep(Step step) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  step();
  guard.returned = true;
}

}  // namespace

HoldGil::HoldGil() {
  or_sleep([&] { state_ = PyGILState_Ensure(); });
}

ReleaseGil::~ReleaseGil() {
  or_sleep([&] { PyEval_RestoreThread(state_); });
}

py::object call(py::handle function, const py::tuple& arguments) {
  PyObject* result = nullptr;
  or_sleep([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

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
    const HoldGil held;
    // A copy, because the function may keep its argument after the core has freed the original.
    py::array_t<double> copy(std::ssize(values));
    std::ranges::copy(values, copy.mutable_data());
    call(function, py::make_tuple(copy));
    std::copy_n(copy.data(), values.size(), values.data());
  };
}

Execution execution_for(py::handle jobs) {
  Execution execution;
  execution.threads = [jobs] {
    const HoldGil held;
    return call(jobs.attr("threads"), py::tuple()).cast<int>();
  };
  execution.poll = [jobs](double done) {
    const HoldGil held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    call(jobs.attr("report"), py::make_tuple(done));
  };
  return execution;
}

}  // namespace spd::bindings
