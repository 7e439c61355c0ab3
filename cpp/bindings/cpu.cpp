// A module that any CPU can load, and that says which of the others this one can run.
//
// It is written on Python's C interface, which compiles in a fraction of pybind11's time.
#include <Python.h>

namespace {

// From the narrowest to the widest.
const char* instruction_sets() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool has_avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    return has_avx512 ? "baseline avx2 avx512" : "baseline avx2";
  }
#endif
  return "baseline";
}

}  // namespace

PyMODINIT_FUNC PyInit_cpu() {
  static PyModuleDef definition{
      PyModuleDef_HEAD_INIT, "cpu", nullptr, -1, nullptr, nullptr, nullptr, nullptr, nullptr};
  PyObject* module = PyModule_Create(&definition);
  if (module && PyModule_AddStringConstant(module, "instruction_sets", instruction_sets()) < 0) {
    Py_CLEAR(module);
  }
  return module;
}
