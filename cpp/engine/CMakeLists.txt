# The engine is all headers. The target eigenmlp_engine_<isa> holds the flags for one instruction
# set, and EIGENMLP_ISAS lists them.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" EIGENMLP_X86_64)
check_cxx_symbol_exists(__aarch64__ "" EIGENMLP_AARCH64)
if(NOT EIGENMLP_X86_64 AND NOT EIGENMLP_AARCH64)
  message(FATAL_ERROR
    "The engine builds for x86-64 or for 64-bit Arm, one at a time. To build only NN:\n"
    "  pip install . -C cmake.define.EIGENMLP_ENGINE=OFF\n")
endif()

find_package(Threads REQUIRED)

function(add_engine isa)
  set(engine eigenmlp_engine_${isa})
  add_library(${engine} INTERFACE)
  target_include_directories(${engine} INTERFACE ${PROJECT_SOURCE_DIR}/cpp)
  target_link_libraries(${engine} INTERFACE eigenmlp_eigen Threads::Threads)
  target_compile_options(${engine} INTERFACE -Wno-ignored-attributes ${ARGN})
  set(EIGENMLP_ISAS ${EIGENMLP_ISAS} ${isa} PARENT_SCOPE)
endfunction()

add_engine(baseline)
if(EIGENMLP_X86_64)
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # On Windows GCC aligns the stack to 16 bytes, yet moves wider vectors as if they were aligned.
    set(wide -Wa,-muse-unaligned-vector-move)
  elseif(MINGW)
    # Clang claims an old GCC's ABI, for which Eigen 3.3.9 would wrap its packets in a class.
    set(wide -U__GXX_ABI_VERSION -D__GXX_ABI_VERSION=1004)
  endif()
  add_engine(avx2 -mavx2 -mfma ${wide})
  # Eigen 3.3.9 uses 512-bit packets only when asked, and then forgets to align for them.
  add_engine(avx512 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw -DEIGEN_ENABLE_AVX512
             -DEIGEN_MAX_ALIGN_BYTES=64 -DEIGEN_MAX_STATIC_ALIGN_BYTES=64 ${wide})
endif()
set(EIGENMLP_ISAS ${EIGENMLP_ISAS} PARENT_SCOPE)
