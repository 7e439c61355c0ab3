cmake_minimum_required(VERSION 3.20)
project(spdkernel LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
  message(FATAL_ERROR "spdkernel needs GCC or Clang, for their vector types")
endif()

set(SPDKERNEL_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
set(SPDKERNEL_INSTRUCTION_SETS "" CACHE STRING "Build only these modules, such as baseline;avx2")
option(SPDKERNEL_WERROR "Treat compiler warnings as errors" OFF)
# Much of a build goes on reading the same headers again and again, so pip compiles each folder as
# one file. Names in anonymous namespaces must therefore be unique within a folder.
string(COMPARE NOTEQUAL "${SKBUILD}" "" is_for_pip)
option(SPDKERNEL_UNITY "Compile each folder of cpp/ as one file" ${is_for_pip})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
if(MINGW)
  # Windows has no copy of the compiler's libraries to load.
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

# The cmeel-eigen wheel keeps Eigen under a prefix of its own, which only Python can locate.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
  OUTPUT_VARIABLE eigen_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
list(PREPEND CMAKE_PREFIX_PATH "${eigen_prefix}")
find_package(Eigen3 3.4 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM sources ${bindings})
list(FILTER bindings EXCLUDE REGEX "/cpu.cpp$")

foreach(source IN LISTS sources)
  string(REGEX REPLACE ".*/cpp/([^/]+)/.*" "\\1" folder "${source}")
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
endforeach()

# One module per instruction set: within one binary the linker would merge inline code built with
# different -m flags, and crash older CPUs.
function(add_core name)
  add_library(${name}_core OBJECT ${sources})
  set_target_properties(${name}_core PROPERTIES UNITY_BUILD "${SPDKERNEL_UNITY}" UNITY_BUILD_MODE GROUP
                        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${name}_core PUBLIC cpp)
  target_link_libraries(${name}_core PUBLIC Eigen3::Eigen Threads::Threads)
  target_compile_definitions(${name}_core PUBLIC EIGEN_MPL2_ONLY)
  target_compile_options(${name}_core PUBLIC -Wall -Wextra -fno-math-errno -ffp-contract=fast ${ARGN})
  if(SPDKERNEL_WERROR)
    target_compile_options(${name}_core PUBLIC -Werror)
  endif()
  if(SPDKERNEL_SANITIZE)
    target_compile_options(${name}_core PUBLIC -fsanitize=${SPDKERNEL_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
    target_link_options(${name}_core PUBLIC -fsanitize=${SPDKERNEL_SANITIZE})
  endif()

  # The bindings are slow to optimise, and hold nothing whose speed matters.
  pybind11_add_module(${name} NO_EXTRAS ${bindings})
  set_target_properties(${name} PROPERTIES UNITY_BUILD "${SPDKERNEL_UNITY}" UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PRIVATE ${name}_core)
  target_compile_definitions(${name} PRIVATE SPDKERNEL_MODULE=${name})
  target_compile_options(${name} PRIVATE -O1)
  install(TARGETS ${name} DESTINATION spdkernel/_core)
endfunction()

set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw)
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Eigen takes this Clang for GCC 4, and its remedy for that breaks its own AVX-512 code.
  list(APPEND flags_avx512 -U__GXX_ABI_VERSION -D__GXX_ABI_VERSION=1004)
endif()
if(SPDKERNEL_INSTRUCTION_SETS)
  set(instruction_sets ${SPDKERNEL_INSTRUCTION_SETS})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(instruction_sets baseline avx2 avx512)
else()
  set(instruction_sets baseline)
endif()
foreach(name IN LISTS instruction_sets)
  add_core(${name} ${flags_${name}})
endforeach()

pybind11_add_module(cpu NO_EXTRAS cpp/bindings/cpu.cpp)
install(TARGETS cpu DESTINATION spdkernel/_core)
