# A distribution's build: Debian's Eigen 3.4, and the lowest declared version of each dependency.
source .ci/common.sh

new_environment packager
python .ci/lowest_versions.py | tee "$WORK/lowest.txt"
pip install -q --only-binary :all: --requirement "$WORK/lowest.txt"
pip install -q --no-build-isolation --constraint "$WORK/lowest.txt" ".[test]" \
  --config-settings cmake.define.EIGENMLP_EIGEN_DIR=/usr/include/eigen3
eigenmlp info | grep -E '^Eigen: +3\.4\.'
pytest -q
