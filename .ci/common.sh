# Sourced by each job. Jobs start in the checkout, and keep their files under $WORK.
set -euo pipefail
ROOT=$PWD
PATH=$WORK/venv/bin:$PATH
export PIP_PROGRESS_BAR=off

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

# conda_package FOLDER PLATFORM SPEC... installs from conda-forge. Jobs share its cache, so in turn.
conda_package() {
  local folder=$1 platform=$2
  shift 2
  flock "$WORK/conda.lock" micromamba create --yes --quiet --prefix "$folder" \
    --platform "$platform" --override-channels --channel conda-forge "$@"
}

# cross_wheel NAME TAG ENDING [CMAKE DEFINITION...] builds $WORK/NAME/*.whl with .ci/NAME.cmake.
# ENDING is that of a compiled module's file there.
cross_wheel() {
  local name=$1 tag=$2 ending=$3
  shift 3
  SETUPTOOLS_EXT_SUFFIX=$ending pip wheel -q --no-deps --wheel-dir "$WORK/$name" "$ROOT" \
    -Ccmake.toolchain-file="$ROOT/.ci/$name.cmake" -Cwheel.tags="$tag" \
    -Ccmake.python-hints=false "${@/#/-Ccmake.define.}"
}

# libraries_for PLATFORM PYTHON FOLDER [SPEC...] installs the package's needs for another system.
# uv does it, since pip would pick the requirements by this system.
libraries_for() {
  local platform=$1 python=$2 folder=$3
  shift 3
  uv pip install --quiet --cache-dir "$WORK/uv" --only-binary :all: --compile-bytecode \
    --python-platform "$platform" --python "$python" --target "$folder" \
    --requirement "$ROOT/pyproject.toml" --extra plot --extra onnx "$@"
}
