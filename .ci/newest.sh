# An install from a git URL, with the newest Python and Eigen, compiled by Clang.
source .ci/common.sh

conda_package "$WORK/python3.14" linux-64 python=3.14 eigen=5.0
"$WORK/python3.14/bin/python" -m venv "$WORK/newest"
PATH=$WORK/newest/bin:$PATH
CXX=clang++ pip install -q "eigenmlp[test] @ git+file://localhost$ROOT" \
  -Ccmake.define.EIGENMLP_EIGEN_DIR="$WORK/python3.14/include/eigen3" \
  -Cinstall.strip=false # keeps the name of the compiler
readelf -p .comment "$WORK"/newest/lib/python3.14/site-packages/eigenmlp/_engine_avx2*.so |
  grep clang
eigenmlp info | grep -E '^Eigen: +5\.0\.'
main_job
pytest -q
