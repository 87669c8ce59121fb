cmake_minimum_required(VERSION 3.20...4.0)
include(cmake/prefer_clang_cl.cmake)
project(eigenmlp LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Eigen 3.3.9 uses std::result_of, which C++20 removed.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# pybind11 would turn on link-time optimisation, which only slows this build.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# The engine is written in the vector operators of GCC and Clang. NN needs nothing special.
include(CMakeDependentOption)
cmake_dependent_option(EIGENMLP_ENGINE "Build the engine, which all but NN needs" ON
                       "CMAKE_CXX_COMPILER_ID MATCHES \"GNU|Clang|IntelLLVM\"" OFF)

if(MSVC)
  add_compile_options(/utf-8)
endif()
# A fused multiply-add rounds once where a product and a sum round twice. Without it NN rounds as
# the original does, and a sum in the engine rounds alike on any number of threads.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  add_compile_options($<$<BOOL:${MSVC}>:/clang:>-ffp-contract=off)
endif()
# On Windows each module holds its own C++ library. The DLL may be missing, or another package may
# have loaded an older one, on which a std::mutex crashes.
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
if(MINGW)
  add_link_options(-static)
endif()

include(third_party/eigen/vendor.cmake)
add_library(eigenmlp_eigen INTERFACE)
target_include_directories(eigenmlp_eigen SYSTEM INTERFACE "${EIGENMLP_EIGEN_INCLUDE}")
target_compile_definitions(eigenmlp_eigen INTERFACE EIGEN_MPL2_ONLY)
target_compile_features(eigenmlp_eigen INTERFACE cxx_std_17)

if(EIGENMLP_ENGINE)
  add_subdirectory(cpp/engine)
endif()

option(EIGENMLP_NATIVE_CHECK "Build only the engine's check program, which needs no Python" OFF)
if(EIGENMLP_NATIVE_CHECK)
  add_subdirectory(tests/native)
  return()
endif()

# The Python of another system cannot be run, and pybind11 is then told the modules' file ending.
if(NOT CMAKE_CROSSCOMPILING)
  set(interpreter Interpreter)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS ${interpreter} Development.Module)
find_package(pybind11 CONFIG REQUIRED)

add_subdirectory(cpp/original)

pybind11_add_module(_core cpp/bindings/core.cpp cpp/bindings/cpu.cpp)
target_link_libraries(_core PRIVATE eigenmlp_original)
target_compile_definitions(_core PRIVATE EIGENMLP_HAS_ENGINE=$<BOOL:${EIGENMLP_ENGINE}>
                                         EIGENMLP_EIGEN_VERSION="${EIGENMLP_EIGEN_FOUND}")
install(TARGETS _core LIBRARY DESTINATION eigenmlp)

if(NOT EIGENMLP_ENGINE)
  message(WARNING "Building only NN. The estimators need the engine, and it needs Clang or GCC.")
  return()
endif()

# Its arithmetic is in two C headers of the package, which exported models hold too.
pybind11_add_module(_tabular cpp/bindings/tabular.cpp)
target_include_directories(_tabular PRIVATE python)
target_compile_options(_tabular PRIVATE $<$<BOOL:${MSVC}>:/clang:>-fno-math-errno)
install(TARGETS _tabular LIBRARY DESTINATION eigenmlp)

foreach(isa IN LISTS EIGENMLP_ISAS)
  set(module _engine_${isa})
  pybind11_add_module(${module} NO_EXTRAS cpp/bindings/engine.cpp)
  target_link_libraries(${module} PRIVATE eigenmlp_engine_${isa})
  target_compile_definitions(${module} PRIVATE EIGENMLP_MODULE=${module})
  install(TARGETS ${module} LIBRARY DESTINATION eigenmlp)
endforeach()
