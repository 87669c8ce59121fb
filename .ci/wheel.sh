# A release: the source distribution, a wheel from it, and the main job from that wheel.
source .ci/common.sh

new_environment wheel
pip install -q build
git clone -q "$ROOT" "$WORK/release"
python -m build --quiet --sdist --outdir "$WORK/dist" "$WORK/release"
rm -rf "$WORK/release"

# No source of Eigen answers, so the headers have to come from the source distribution.
mkdir "$WORK/offline"
ln -s /bin/false "$WORK/offline/micromamba"
begun=$SECONDS
PATH=$WORK/offline:$PATH pip wheel -q --no-deps --wheel-dir "$WORK/dist" "$WORK"/dist/*.tar.gz \
  --config-settings cmake.define.EIGENMLP_EIGEN_URLS="file://$WORK/offline/absent"
seconds=$((SECONDS - begun))
echo "the build took $seconds s, of at most 180"

python .ci/check_release.py "$WORK"/dist/*.tar.gz "$WORK"/dist/*.whl
pip install -q "$WORK"/dist/*.whl
eigenmlp info | grep -E '^Eigen: +3\.3\.9$'
main_job
((seconds < 180))
