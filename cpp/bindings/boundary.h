// What every binding does at the border with Python: view arrays, drop the GIL, listen for Ctrl-C.
//
// The Python layer has already checked shapes and types, and allocated the outputs.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "core/array.h"
#include "spd/functions.h"

namespace spd::bindings {

namespace py = pybind11;

// A float64 or float32 array in native byte order, whose last `item_axes` axes are one item.
Array view(std::string name, const py::array& array, int item_axes);

// The memory of a C-ordered float64 array.
const double* numbers(const py::array& array);
double* output(py::array& array);

// Once the interpreter is exiting, Python before 3.14 ends a daemon thread that asks for the GIL by
// unwinding its stack. Through C++ destructors that aborts the process, so the three below put such
// a thread to sleep instead, as later Pythons do. Use them in place of pybind11's own.
class HoldGil {
 public:
  HoldGil();
  HoldGil(const HoldGil&) = delete;
  ~HoldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

class ReleaseGil {
 public:
  ReleaseGil() = default;
  ReleaseGil(const ReleaseGil&) = delete;
  ~ReleaseGil();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// function(*arguments). Precondition: the GIL is held.
py::object call(py::handle function, const py::tuple& arguments);

// Wraps function(values), which changes a 1-D array in place. Keep `function` alive.
ScalarFunction scalar_function(py::handle function);

// `jobs` is a spdkernel._support.jobs.Jobs.
Execution execution_for(py::handle jobs);

// Returns work(execution), run without the GIL.
template <class Work>
auto run(py::handle jobs, Work&& work) {
  Execution execution = execution_for(jobs);
  const ReleaseGil released;
  return work(execution);
}

void register_functions(py::module_ module);
void register_means(py::module_ module);
void register_regression(py::module_ module);
void register_embeddings(py::module_ module);
void register_color(py::module_ module);

}  // namespace spd::bindings
