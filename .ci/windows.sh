# The package for 64-bit Windows: cross-compiled by Clang, then installed and tested under Wine.
source .ci/common.sh

home=$WORK/windows/python
conda_package "$home" win-64 python=3.11 # 3.12 needs what Wine 8 lacks
conda_package "$WORK/windows/gcc" win-64 m2w64-gcc # for exported C
libraries_for windows 3.11 "$home/Lib/site-packages" \
  pip pytest hypothesis openpyxl polars onnxruntime 'dask[dataframe,distributed]'
cross_wheel windows cp311-cp311-win_amd64 .cp311-win_amd64.pyd \
  Python_INCLUDE_DIR="$home/include" Python_LIBRARY="$home/libs/python311.lib"

# Microsoft's own runtime libraries, which come with that Python, in place of Wine's. No .NET.
export WINEDLLOVERRIDES="ucrtbase,vcomp140,msvcp140,msvcp140_1,vcruntime140,vcruntime140_1=n,b;mscoree,mshtml="
export WINEPREFIX=$WORK/windows/wine WINEDEBUG=-all LC_ALL=C.UTF-8 MPLBACKEND=agg
export WINEPATH="Z:$home;Z:$home/Scripts;Z:$WORK/windows/gcc/Library/mingw-w64/bin"
unset OPENBLAS_CORETYPE PYTHONDONTWRITEBYTECODE
trap 'wineserver -k' EXIT # ends what runs in this prefix
# Python under Wine cannot write to a file that Linux opened, so its output goes through pipes.
windows() { timeout 1200 wine "$@" </dev/null > >(cat) 2> >(cat >&2); }
windows winecfg -v win10
x86_64-w64-mingw32-gcc -shared .ci/bcryptprimitives.c \
  -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
cp .ci/wine_clock.py "$home/Lib/site-packages/sitecustomize.py"

cd "$WORK/windows"
windows python -m pip install -q --no-index --no-cache-dir ./*.whl
windows python "$ROOT/.ci/main_job.py"
windows eigenmlp demo --format original | cmp - "$ROOT/python/eigenmlp/original/recorded/msvc.txt"
windows python "$ROOT/.ci/exchange.py" save models
python "$ROOT/.ci/exchange.py" check models

# What depends on the system, and the main tests of the rest. The C++ class needs a newer GCC than
# conda-forge's 5.3.
cd "$ROOT/tests"
windows python -m pytest -q -p no:cacheprovider --ignore original/test_cpp_class.py \
  test_windows.py test_workers.py original storage tables \
  engine/test_{twin,lookups,guards}.py estimators/test_{threads,record,training}.py \
  tabular/test_{commands,estimators,format,outputs,train}.py \
  export/test_{command,table_agreement}.py
