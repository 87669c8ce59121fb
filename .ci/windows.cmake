# A toolchain for 64-bit Windows: Clang, with the headers and libraries of Debian's MinGW-w64.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_CXX_COMPILER_TARGET x86_64-w64-mingw32)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)

# Clang 14 does not find Debian's folder for the library, which was built with emulated TLS.
file(GLOB gcc /usr/lib/gcc/x86_64-w64-mingw32/*-posix)
set(headers "${gcc}/include/c++")
set(CMAKE_CXX_FLAGS_INIT "-femulated-tls -isystem ${headers} -isystem ${headers}/x86_64-w64-mingw32")
foreach(kind EXE MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -L${gcc} -pthread")
endforeach()
