# CP_SUMMARY_ROW(WHAT, STATE): a row of the table that ends configure.
AC_DEFUN([CP_SUMMARY_ROW], [cp_summary="$cp_summary
$(printf '  %-24s %s' "$1" "$2")"])

# CP_SYSTEM_HEADERS(VARIABLE): our warnings are not for other people's headers.
AC_DEFUN([CP_SYSTEM_HEADERS],
    [$1=$(echo " $$1 " | sed -e 's| -I/usr/include | |g' -e 's/ -I/ -isystem /g')])

# CP_FEATURE(name, NAME, WHAT, REMEDY): publishes $have_name as HAVE_NAME, for C and for Automake.
AC_DEFUN([CP_FEATURE], [
AS_IF([test "$have_$1" = yes],
    [AC_DEFINE([HAVE_$2], [1], [Define to build with $1.])
     CP_SYSTEM_HEADERS([$2_CFLAGS])
     cp_built_with="${cp_built_with:+$cp_built_with }$1"
     CP_SUMMARY_ROW([$3], [yes])],
    [test "${with_$1:-no}" != no], [AC_MSG_ERROR([--with-$1 was given, but it was not found: $4])],
    [$2_CFLAGS= $2_LIBS=
     CP_SUMMARY_ROW([$3], [no ($4)])])
AC_SUBST([$2_CFLAGS])
AC_SUBST([$2_LIBS])
AM_CONDITIONAL([HAVE_$2], [test "$have_$1" = yes])])

# CP_OPTIONAL_LIBRARY(name, NAME, MODULES, DEBIAN-PACKAGE, WHAT)
AC_DEFUN([CP_OPTIONAL_LIBRARY], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $5])])
AS_IF([test "$with_$1" != no], [PKG_CHECK_MODULES([$2], [$3], [have_$1=yes], [have_$1=no])])
CP_FEATURE([$1], [$2], [$5], [install $4])])

# CP_TOOLS_LIBRARY: the same, for a library that only the commsperf command uses.
AC_DEFUN([CP_TOOLS_LIBRARY], [
AS_IF([test "$enable_tools" = no], [with_$1=no])
CP_OPTIONAL_LIBRARY($@)])
