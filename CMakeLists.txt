cmake_minimum_required(VERSION 3.20...4.0)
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

include(third_party/eigen/vendor.cmake)
add_library(eigenmlp_eigen INTERFACE)
target_include_directories(eigenmlp_eigen SYSTEM INTERFACE "${EIGENMLP_EIGEN_INCLUDE}")
target_compile_definitions(eigenmlp_eigen INTERFACE EIGEN_MPL2_ONLY)
target_compile_features(eigenmlp_eigen INTERFACE cxx_std_17)

add_subdirectory(cpp/engine)

option(EIGENMLP_NATIVE_CHECK "Build only the engine's check program, which needs no Python" OFF)
if(EIGENMLP_NATIVE_CHECK)
  add_subdirectory(tests/native)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

add_subdirectory(cpp/original)

pybind11_add_module(_core cpp/bindings/core.cpp cpp/bindings/cpu.cpp)
target_link_libraries(_core PRIVATE eigenmlp_original)
if(MSVC AND EIGENMLP_X86_64)
  # clang-cl offers _xgetbv only with this.
  set_source_files_properties(cpp/bindings/cpu.cpp PROPERTIES COMPILE_OPTIONS -mxsave)
endif()
install(TARGETS _core LIBRARY DESTINATION eigenmlp)

# Its arithmetic is in two C headers of the package, which exported models hold too.
pybind11_add_module(_tabular cpp/bindings/tabular.cpp)
target_include_directories(_tabular PRIVATE python)
target_compile_options(_tabular PRIVATE $<$<BOOL:${MSVC}>:/clang:>-ffp-contract=off
                                        $<$<BOOL:${MSVC}>:/clang:>-fno-math-errno)
install(TARGETS _tabular LIBRARY DESTINATION eigenmlp)

foreach(isa IN LISTS EIGENMLP_ISAS)
  set(module _engine_${isa})
  pybind11_add_module(${module} NO_EXTRAS cpp/bindings/engine.cpp)
  target_link_libraries(${module} PRIVATE eigenmlp_engine_${isa})
  target_compile_definitions(${module} PRIVATE EIGENMLP_MODULE=${module})
  install(TARGETS ${module} LIBRARY DESTINATION eigenmlp)
endforeach()
