# The wheel on emulated processors: each picks its own module and trains.
source .ci/common.sh
PATH=$WORK/wheel/bin:$PATH

# A choice of kernels made for the real processor would not run on these.
unset OPENBLAS_CORETYPE
main_job qemu-x86_64 -cpu Nehalem | grep -x 'trained with _engine_baseline'
main_job qemu-x86_64 -cpu Haswell | grep -x 'trained with _engine_avx2'
