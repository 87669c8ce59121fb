# The engine, cross-compiled for 64-bit Arm and run under emulation.
source .ci/common.sh

native_check aarch64 baseline -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_EXE_LINKER_FLAGS=-static
qemu-aarch64 "$WORK/aarch64/check_baseline"
