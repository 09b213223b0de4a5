# CP_LIBRARY_UNDER(VARIABLE, DIR, name): flags that link libname from DIR/lib64 or DIR/lib.
# A RUNPATH rather than an RPATH, so that LD_LIBRARY_PATH can still choose another version. The
# PyPI wheels have only the versioned file name.
AC_DEFUN([CP_LIBRARY_UNDER], [
$1=-l$3
for cp_file in "$2"/lib64/lib$3.so "$2"/lib/lib$3.so "$2"/lib64/lib$3.so.* "$2"/lib/lib$3.so.*; do
    AS_IF([test -f "$cp_file"], [
        $1="-L${cp_file%/*} -Wl,--enable-new-dtags,-rpath,${cp_file%/*} -l:${cp_file@%:@@%:@*/}"
        break])
done])

AC_DEFUN([CP_CHECK_CUDA], [
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
    [the CUDA toolkit (default: CUDA_HOME, that of nvcc, or /usr/local/cuda)])])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [more flags for nvcc])
AC_ARG_VAR([CUDA_ARCHS], [GPU architectures (default: those of "80 90 100 120" that nvcc knows)])
AS_IF([test "$with_cuda" != no], [
    AS_CASE([$with_cuda],
        [yes|""], [cp_nvcc_path=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin],
        [cp_nvcc_path=$with_cuda/bin])
    AC_PATH_PROG([NVCC], [nvcc], [], [$cp_nvcc_path])])
AS_IF([test "$with_cuda" != no && test -n "$NVCC"], [
    CUDA_ROOT=$(dirname "$(dirname "$NVCC")")
    test -f "$CUDA_ROOT/include/cuda_runtime_api.h" ||
        CUDA_ROOT=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
    CUDA_CFLAGS=-I$CUDA_ROOT/include
    CP_LIBRARY_UNDER([CUDA_LIBS], [$CUDA_ROOT], [cudart])
    CP_CHECK_LINK([cuda], [$CUDA_CFLAGS], [$CUDA_LIBS], [cuda_runtime_api.h], [cudaSetDevice(0)])
    AS_IF([test -z "$CUDA_ARCHS"],
        [CUDA_ARCHS=$("$NVCC" --list-gpu-code | sed -nE 's/^sm_(80|90|100|120)$/\1/p' | sort -n | xargs)])
    for cp_arch in $CUDA_ARCHS; do
        NVCC_GENCODE="$NVCC_GENCODE -gencode arch=compute_$cp_arch,code=sm_$cp_arch"
    done
    # PTX of the newest, which later GPUs compile for themselves.
    NVCC_GENCODE="$NVCC_GENCODE -gencode arch=compute_$cp_arch,code=compute_$cp_arch"])
AC_SUBST([CUDA_ROOT])
AC_SUBST([NVCC_GENCODE])
CP_FEATURE([cuda], [CUDA], [CUDA copies], [name a CUDA toolkit with --with-cuda=DIR])

AS_IF([test "$have_cuda" = yes], [
    CUPTI_CFLAGS="$CUDA_CFLAGS -I$CUDA_ROOT/extras/CUPTI/include"
    CP_CHECK_LINK([cupti], [$CUPTI_CFLAGS], [], [cupti_activity.h], [])])
CP_FEATURE([cupti], [CUPTI], [GPU kernels in profiles], [install the CUDA toolkit's CUPTI])])

AC_DEFUN([CP_CHECK_NCCL], [
AC_ARG_WITH([nccl], [AS_HELP_STRING([--with-nccl@<:@=DIR@:>@],
    [NCCL (default: NCCL_HOME, the CUDA toolkit, or the system's)])])
AS_IF([test "$with_nccl" != no && test "$have_cuda" = yes], [
    AS_CASE([$with_nccl], [yes|""], [cp_nccl_root=${NCCL_HOME:-$CUDA_ROOT}], [cp_nccl_root=$with_nccl])
    NCCL_CFLAGS=-I$cp_nccl_root/include
    CP_LIBRARY_UNDER([NCCL_LIBS], [$cp_nccl_root], [nccl])
    CP_CHECK_LINK([nccl], [$NCCL_CFLAGS $CUDA_CFLAGS], [$NCCL_LIBS $CUDA_LIBS], [nccl.h],
        [ncclGetVersion(0)])])
CP_FEATURE([nccl], [NCCL], [NCCL collectives], [needs CUDA; name NCCL with --with-nccl=DIR])])
