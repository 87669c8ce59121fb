# Sourced by each job. Jobs start in the checkout, and keep their files under $WORK.
set -euo pipefail
ROOT=$PWD
PATH=$WORK/venv/bin:$PATH
export PIP_PROGRESS_BAR=off

# The tests of all that is compiled.
COMPILED_TESTS=(tests/building/test_core_module.py tests/engine tests/estimators tests/original
  tests/tabular/test_encoder.py tests/tabular/test_one_record.py)

# Makes the environment $WORK/NAME, and puts it first on PATH.
new_environment() {
  python3 -m venv "$WORK/$1"
  PATH=$WORK/$1/bin:$PATH
}

# The main job, away from the checkout. Any arguments are a command to run Python under.
main_job() {
  (cd "$(mktemp -d -p "$WORK")" && "$@" "$(command -v python)" "$ROOT/.ci/main_job.py")
}

# native_check NAME ISA [CMAKE OPTION...] builds tests/native as $WORK/NAME/check_ISA.
native_check() {
  local build=$WORK/$1 isa=$2
  shift 2
  cmake -S "$ROOT" -B "$build" -G Ninja --log-level=WARNING -DEIGENMLP_NATIVE_CHECK=ON \
    -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$build" "$@"
  cmake --build "$build" --target "check_$isa"
}
