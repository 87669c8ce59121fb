# MSVC cannot compile the engine, so this picks Visual Studio's clang-cl where it is installed and
# the user has chosen no compiler. It has to come before project().

function(prefer_clang_cl)
  if(CMAKE_GENERATOR MATCHES "^Visual Studio ([0-9]+)")
    set(release ${CMAKE_MATCH_1})
    if(CMAKE_GENERATOR_TOOLSET OR CMAKE_GENERATOR_INSTANCE)
      return()
    endif()
    math(EXPR next_release "${release} + 1")
    set(program_files "ProgramFiles(x86)")
    execute_process(
      COMMAND "$ENV{${program_files}}/Microsoft Visual Studio/Installer/vswhere.exe"
              -latest -utf8 -products * -version "[${release}.0,${next_release}.0)"
              -requires Microsoft.VisualStudio.Component.VC.Llvm.Clang
                        Microsoft.VisualStudio.Component.VC.Llvm.ClangToolset
              -property installationPath
      OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ENCODING UTF8)
    if(folder)
      string(REPLACE "\\" "/" folder "${folder}")
      set(CMAKE_GENERATOR_INSTANCE "${folder}" PARENT_SCOPE)
      set(CMAKE_GENERATOR_TOOLSET ClangCL PARENT_SCOPE)
    endif()
  elseif(DEFINED ENV{VCINSTALLDIR} AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
    # Ninja or NMake, in a developer prompt.
    string(REPLACE "\\" "/" folder "$ENV{VCINSTALLDIR}")
    cmake_path(APPEND folder Tools/Llvm "$ENV{VSCMD_ARG_TGT_ARCH}" bin/clang-cl.exe
               OUTPUT_VARIABLE compiler)
    if(EXISTS "${compiler}")
      set(CMAKE_CXX_COMPILER "${compiler}" PARENT_SCOPE)
    endif()
  endif()
endfunction()

prefer_clang_cl()
