# Style for all code; types and layers for the package.
source .ci/common.sh

new_environment lint
pip install -q "pip>=25.1" # for --group
pip install -q --group lint
# mypy reads the types of the libraries from where they are installed already.
"$WORK/venv/bin/python" -c 'import site; print(site.getsitepackages()[0])' \
  >"$(python -c 'import site; print(site.getsitepackages()[0])')/libraries.pth"

status=0
ruff check . || status=1
ruff format --check . || status=1
git ls-files -z '*.c' '*.cpp' '*.h' '*.hpp' | xargs -0 clang-format --dry-run --Werror || status=1
mypy || status=1
mypy --platform win32 || status=1
PYTHONPATH=python lint-imports --no-cache || status=1
exit $status
