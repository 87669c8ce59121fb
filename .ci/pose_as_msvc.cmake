# Read after project(), so that the build decides as it would for Microsoft's compiler.
set(CMAKE_CXX_COMPILER_ID MSVC)
