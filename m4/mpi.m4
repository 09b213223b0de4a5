# Takes MPI's flags from its compiler wrapper, so that only the programs that need MPI link it.
AC_DEFUN([CP_CHECK_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi@<:@=DIR@:>@],
    [MPI, for the collective benchmarks (default: that of mpicc)])])
AC_ARG_VAR([MPICC], [MPI's C compiler wrapper])
AS_IF([test "$with_mpi" != no], [
    AS_CASE([$with_mpi], [yes|""], [cp_mpi_path=$PATH], [cp_mpi_path=$with_mpi/bin])
    AC_PATH_PROG([MPICC], [mpicc], [], [$cp_mpi_path])
    for cp_flag in $(${MPICC:-false} -show 2>/dev/null); do
        AS_CASE([$cp_flag],
            [-I*|-D*], [MPI_CFLAGS="$MPI_CFLAGS $cp_flag"],
            [-L/usr/lib/*-linux-gnu], [],
            [-L*], [MPI_LIBS="$MPI_LIBS $cp_flag -Wl,--enable-new-dtags,-rpath,${cp_flag@%:@-L}"],
            [-l*|-pthread], [MPI_LIBS="$MPI_LIBS $cp_flag"])
    done
    CP_CHECK_LINK([mpi], [$MPI_CFLAGS], [$MPI_LIBS], [mpi.h], [MPI_Init(0, 0)])])
CP_FEATURE([mpi], [MPI], [MPI collectives], [load an MPI module, or install libopenmpi-dev])])

# CP_CHECK_LINK(name, CFLAGS, LIBS, HEADER, CALL): sets have_name.
AC_DEFUN([CP_CHECK_LINK], [
AC_MSG_CHECKING([whether $1 links])
cp_saved_cppflags=$CPPFLAGS cp_saved_libs=$LIBS
CPPFLAGS="$CPPFLAGS $2" LIBS="$3 $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <$4>], [$5;])], [have_$1=yes], [have_$1=no])
CPPFLAGS=$cp_saved_cppflags LIBS=$cp_saved_libs
AC_MSG_RESULT([$have_$1])])
