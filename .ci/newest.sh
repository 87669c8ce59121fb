# An install from a git URL, compiled by Clang.
source .ci/common.sh

new_environment clang
CXX=clang++ pip install -q "eigenmlp[test] @ git+file://localhost$ROOT" \
  --config-settings install.strip=false # keeps the name of the compiler
readelf -p .comment "$WORK"/clang/lib/*/site-packages/eigenmlp/_engine_avx2*.so | grep clang
main_job
pytest -q "${COMPILED_TESTS[@]}"
