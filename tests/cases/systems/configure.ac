AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
AM_PROG_AR
LT_INIT
AC_CHECK_FUNCS([fread])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
