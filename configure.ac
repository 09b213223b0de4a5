AC_INIT([commsperf], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([core/measurement.h])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Autoconf runs `rm -f core ...` after every check, which complains of our folder of that name.
rm() { if test "$1 $2" = "-f core"; then shift 2; set -- -f "$@"; fi; command rm "$@"; }

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_AWK
PKG_PROG_PKG_CONFIG
AC_CHECK_PROG([BATS], [bats], [bats])
AC_CHECK_PROG([HELP2MAN], [help2man], [help2man])
AM_CONDITIONAL([HAVE_HELP2MAN], [test -n "$HELP2MAN"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla"
# Clang takes a long text in a table, split over two lines, for a missing comma.
WARNING_CFLAGS="$WARNING_CFLAGS -Wno-string-concatenation"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
     AC_DEFINE([HAVE_SANITIZERS], [1], [Built with AddressSanitizer and UBSan.])])
AC_SUBST([SANITIZER_CFLAGS])

CP_CHECK_MPI
CP_CHECK_CUDA
CP_CHECK_NCCL
CP_OPTIONAL_LIBRARY([hwloc], [HWLOC], [hwloc >= 2.0], [libhwloc-dev], [CPU and NUMA topology])

AC_ARG_ENABLE([tools],
    [AS_HELP_STRING([--disable-tools], [build only what a compute node needs: no commsperf command])],
    [], [enable_tools=yes])
AS_IF([test "$enable_tools" = yes],
    [PKG_CHECK_MODULES([TOOLS], [glib-2.0 >= 2.68 gio-2.0 yaml-0.1 jansson libarchive], [],
        [AC_MSG_ERROR([the commsperf command needs GLib, libyaml, jansson and libarchive.
Install libglib2.0-dev libyaml-dev libjansson-dev libarchive-dev pkg-config,
or build the benchmarks alone with --disable-tools.])])
     CP_SYSTEM_HEADERS([TOOLS_CFLAGS])])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" = yes])
CP_SUMMARY_ROW([commsperf command], [$enable_tools])

CP_TOOLS_LIBRARY([cairo], [CAIRO], [cairo cairo-pdf cairo-svg libpng], [libcairo2-dev], [reports])
CP_TOOLS_LIBRARY([sqlite], [SQLITE], [sqlite3], [libsqlite3-dev], [SQLite])
CP_TOOLS_LIBRARY([postgresql], [POSTGRESQL], [libpq], [libpq-dev], [PostgreSQL])
CP_TOOLS_LIBRARY([mysql], [MYSQL], [libmariadb], [libmariadb-dev], [MySQL and MariaDB])
CP_TOOLS_LIBRARY([curl], [CURL], [libcurl >= 7.75], [libcurl4-openssl-dev], [S3])
CP_TOOLS_LIBRARY([libdw], [LIBDW], [libdw libelf], [libdw-dev], [symbols in profiles])
LIBIBERTY_LIBS=-liberty
AS_IF([test "$have_libdw" = yes],
    [CP_CHECK_LINK([libiberty], [], [$LIBIBERTY_LIBS], [libiberty/demangle.h], [cplus_demangle("", 0)])])
CP_FEATURE([libiberty], [LIBIBERTY], [C++ names in profiles], [install libiberty-dev])
CP_OPTIONAL_LIBRARY([check], [CHECK], [check], [check], [unit tests])

AC_DEFINE_UNQUOTED([CP_BUILT_WITH], ["$cp_built_with"], [The optional parts in this build.])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

printf '\n%s\n%s\n\n' "commsperf $VERSION, to be installed in $prefix" "$cp_summary"
