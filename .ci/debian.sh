# The compilers and emulators that the other jobs use.
source .ci/common.sh

export DEBIAN_FRONTEND=noninteractive
apt-get -qq -o Acquire::Retries=3 update
apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120 install --no-install-recommends \
  cmake g++ git ninja-build clang lld libclang-rt-dev llvm libeigen3-dev \
  qemu-user g++-aarch64-linux-gnu gcc-arm-none-eabi wine wine64 g++-mingw-w64-x86-64-posix \
  bochs bochs-term bochsbios vgabios busybox-static cpio genisoimage isolinux syslinux-common \
  >/dev/null
