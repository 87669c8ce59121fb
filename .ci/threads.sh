# The engine and its thread team under ThreadSanitizer.
source .ci/common.sh

native_check threads baseline -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_FLAGS_DEBUG="-O1 -gline-tables-only -fsanitize=thread"
"$WORK/threads/check_baseline"
