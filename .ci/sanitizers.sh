# The tests of the compiled code, under AddressSanitizer and UndefinedBehaviorSanitizer.
source .ci/common.sh

flags="-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all -shared-libsan"
runtime=$(clang++ -print-file-name=libclang_rt.asan-x86_64.so)
CXX=clang++ CXXFLAGS=$flags LDFLAGS="-Wl,-rpath,$(dirname "$runtime")" \
  pip install -q --no-deps --target "$WORK/sanitized" . \
  --config-settings cmake.build-type=Debug --config-settings cmake.define.CMAKE_CXX_FLAGS_DEBUG= \
  --config-settings install.strip=false

# Python is not built with the sanitizer, so its runtime has to be loaded first, along with the
# C++ library whose exceptions it intercepts. Python leaks on purpose at exit, and some tests
# need a child process to die of its signal.
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:handle_segv=0
export UBSAN_OPTIONS=print_stacktrace=1
sanitized() {
  LD_PRELOAD="$runtime $(clang++ -print-file-name=libstdc++.so)" PYTHONPATH=$WORK/sanitized \
    PYTHONMALLOC=malloc "$@"
}
module=$(sanitized python -c 'from eigenmlp import _engine_baseline as m; print(m.__file__)')
nm -D "$module" | grep -c __asan_report
# A report ends the process, so pytest must not hold back what goes to standard error.
sanitized pytest -q --capture=sys -m "not memory" tests/building/test_core_module.py tests/engine \
  tests/estimators tests/original tests/tabular/test_{encoder,one_record}.py
