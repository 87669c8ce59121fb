# One extension module for each instruction set, all from the same source.
find_package(Threads REQUIRED)

function(add_engine isa)
  set(module _engine_${isa})
  pybind11_add_module(${module} NO_EXTRAS ${PROJECT_SOURCE_DIR}/cpp/bindings/engine.cpp)
  target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR}/cpp)
  target_link_libraries(${module} PRIVATE eigenmlp_eigen Threads::Threads)
  target_compile_definitions(${module} PRIVATE EIGENMLP_MODULE=${module})
  # Without contraction a sum rounds the same way wherever it is computed, on any thread count.
  target_compile_options(${module} PRIVATE -ffp-contract=off -Wno-ignored-attributes ${ARGN})
  install(TARGETS ${module} DESTINATION eigenmlp)
endfunction()

add_engine(baseline)

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" EIGENMLP_X86_64)
if(EIGENMLP_X86_64)
  add_engine(avx2 -mavx2 -mfma)
  # Eigen 3.3.9 uses 512-bit packets only when asked, and then forgets to align for them.
  add_engine(avx512 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw -DEIGEN_ENABLE_AVX512
             -DEIGEN_MAX_ALIGN_BYTES=64 -DEIGEN_MAX_STATIC_ALIGN_BYTES=64)
endif()
