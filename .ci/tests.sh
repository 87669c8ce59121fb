# The README's test command.
source .ci/common.sh

pytest
