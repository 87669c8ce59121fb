# The README's second command.
source .ci/common.sh

pytest
