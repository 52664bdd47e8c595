AC_PREREQ([2.69])
AC_INIT([uetdrill], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([DEPS], [libpcap libisal libcrypto >= 3 jansson zlib libzstd])
PKG_CHECK_MODULES([LIBRARY_DEPS], [libisal libcrypto >= 3])
# libnet has no pkg-config file, and libnet-config's defines break -std=c11.
AC_CHECK_LIB([net], [libnet_init], [DEPS_LIBS="$DEPS_LIBS -lnet"],
  [AC_MSG_ERROR([libnet is missing (Debian: libnet1-dev)])])
AC_SEARCH_LIBS([pthread_create], [pthread])
# Where the libraries come with GNU libiconv, as in conda-forge, its header hides that of libc.
user_cppflags=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $DEPS_CFLAGS"
AC_CHECK_DECL([_LIBICONV_VERSION], [DEPS_LIBS="$DEPS_LIBS -liconv" ICONV_LINK=,-liconv], [],
  [[#include <iconv.h>]])
CPPFLAGS=$user_cppflags
AC_SUBST([ICONV_LINK])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
PKG_CHECK_MODULES([FABRIC], [libfabric], [have_fabric=yes], [have_fabric=no])
AM_CONDITIONAL([HAVE_FABRIC], [test "$have_fabric" = yes])

WARNINGS="-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# A packet passes some fifty small functions in `check`; gcc can join them while it links.
JOINT_CFLAGS="-flto=auto -finline-limit=2000 --param inline-unit-growth=300"
JOINT_CFLAGS="$JOINT_CFLAGS --param large-function-growth=1000"
user_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror $JOINT_CFLAGS"
AS_CASE([$user_cflags], [*-O[[23]]*], [AC_LINK_IFELSE([AC_LANG_PROGRAM()], [joint=yes])])
CFLAGS=$user_cflags
AC_SUBST([JOINT_CFLAGS])
AM_CONDITIONAL([JOINT], [test "$joint" = yes])

AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

# The program finds its suites by a relative path, so an installed tree can be moved.
suites_from_program=$(
  test "$prefix" = NONE && prefix=$ac_default_prefix
  test "$exec_prefix" = NONE && exec_prefix=$prefix
  eval "datarootdir=\"$datarootdir\""
  eval "bindir=\"$bindir\" datadir=\"$datadir\""
  realpath -m --relative-to="$bindir" "$datadir/$PACKAGE/suites") ||
  AC_MSG_ERROR([the realpath of GNU coreutils is missing])
AC_DEFINE_UNQUOTED([UETD_SUITES_FROM_PROGRAM], ["$suites_from_program"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
