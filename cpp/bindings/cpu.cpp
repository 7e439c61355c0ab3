// A module that any CPU can load, and that says which of the others this one can run.
//
// It is written on Python's C interface, which compiles in a fraction of pybind11's time.
#include <Python.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace {

// From the narrowest to the widest.
const char* instruction_sets() {
#ifdef __x86_64__
  // The CPU is asked directly: __builtin_cpu_supports finds nothing with Zig's Clang for Windows.
  const auto has = [](unsigned found, unsigned wanted) { return (found & wanted) == wanted; };
  unsigned a = 0, b = 0, c = 0, d = 0;
  __get_cpuid(1, &a, &b, &c, &d);
  if (!has(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return "baseline";
  unsigned saved;  // The registers that the operating system keeps when it switches threads.
  asm volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  constexpr unsigned kYmm = 0x6, kZmm = 0xe6;
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) && has(b, bit_AVX2) && has(saved, kYmm)) {
    const bool has_avx512 =
        has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512VL | bit_AVX512BW) && has(saved, kZmm);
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
