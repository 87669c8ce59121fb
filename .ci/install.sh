# The README's install, in a new environment.
source .ci/common.sh

new_environment venv
PIP_QUIET=1 pip install ".[test]"
eigenmlp info
pip install -q uv # for libraries_for
