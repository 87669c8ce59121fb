# The engine is all headers. The target eigenmlp_engine_<isa> holds the flags for one instruction
# set, and EIGENMLP_ISAS lists them.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  message(FATAL_ERROR
    "eigenmlp needs the vector operators of GCC or Clang, but the compiler is "
    "${CMAKE_CXX_COMPILER_ID}. On Windows, add Clang in the Visual Studio Installer and run:\n"
    "  pip install . -C cmake.args=-TClangCL\n")
endif()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" EIGENMLP_X86_64)
check_cxx_symbol_exists(__aarch64__ "" EIGENMLP_AARCH64)
if(NOT EIGENMLP_X86_64 AND NOT EIGENMLP_AARCH64)
  message(FATAL_ERROR "eigenmlp builds for x86-64 or for 64-bit Arm, one at a time.")
endif()

find_package(Threads REQUIRED)

function(add_engine isa)
  set(engine eigenmlp_engine_${isa})
  add_library(${engine} INTERFACE)
  target_include_directories(${engine} INTERFACE ${PROJECT_SOURCE_DIR}/cpp)
  target_link_libraries(${engine} INTERFACE eigenmlp_eigen Threads::Threads)
  # Without contraction a sum rounds the same way wherever it is computed, on any thread count.
  target_compile_options(${engine} INTERFACE
    $<$<BOOL:${MSVC}>:/clang:>-ffp-contract=off -Wno-ignored-attributes ${ARGN})
  set(EIGENMLP_ISAS ${EIGENMLP_ISAS} ${isa} PARENT_SCOPE)
endfunction()

add_engine(baseline)
if(EIGENMLP_X86_64)
  add_engine(avx2 -mavx2 -mfma)
  # Eigen 3.3.9 uses 512-bit packets only when asked, and then forgets to align for them.
  add_engine(avx512 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw -DEIGEN_ENABLE_AVX512
             -DEIGEN_MAX_ALIGN_BYTES=64 -DEIGEN_MAX_STATIC_ALIGN_BYTES=64)
endif()
set(EIGENMLP_ISAS ${EIGENMLP_ISAS} PARENT_SCOPE)
