# The package for Linux on 64-bit Arm: cross-compiled, then tested under QEMU.
source .ci/common.sh

home=$WORK/aarch64/python
packages=$home/lib/python3.14/site-packages
conda_package "$home" linux-aarch64 python=3.14
conda_package "$WORK/aarch64/host" linux-64 python=3.14 # compiles the libraries' bytecode
libraries_for aarch64-manylinux_2_28 "$WORK/aarch64/host/bin/python" "$packages" pytest hypothesis
cross_wheel aarch64 cp314-cp314-linux_aarch64 .cpython-314-aarch64-linux-gnu.so \
  Python_INCLUDE_DIR="$home/include/python3.14"
python -m zipfile --extract "$WORK"/aarch64/*.whl "$packages"

# Puts a script in an Arm program's place, so that child processes are emulated too.
emulate() {
  mv "$1" "$1.arm"
  cat >"$1" <<END
#!/bin/sh
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu neoverse-n1 -0 "\$0" "$1.arm" "\$@"
END
  chmod +x "$1" "$1.arm"
}
emulate "$home/bin/python3.14"
emulate "$packages/eigenmlp/eigenmlp-original"
arm=$home/bin/python3.14
unset OPENBLAS_CORETYPE PYTHONDONTWRITEBYTECODE

cd "$WORK/aarch64"
"$arm" "$ROOT/.ci/main_job.py"
"$arm" -m eigenmlp crossvalidate
"$arm" "$ROOT/.ci/exchange.py" save models
python "$ROOT/.ci/exchange.py" check models

cd "$ROOT/tests"
"$arm" -m pytest -q -p no:cacheprovider \
  engine/test_{twin,ensembles,guards,stream}.py estimators/test_{training,standardize}.py \
  storage/test_fixtures.py tabular/test_{encoder,format}.py
