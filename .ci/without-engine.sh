# The build that MSVC makes, which has only NN.
source .ci/common.sh

pip install -q --no-deps --target "$WORK/without-engine" . \
  -Ccmake.define.CMAKE_PROJECT_INCLUDE="$ROOT/.ci/pose_as_msvc.cmake"
export PYTHONPATH=$WORK/without-engine
eigenmlp info | grep -x 'instruction set: none'
pytest -q tests/building/test_without_engine.py tests/original/test_nn.py
