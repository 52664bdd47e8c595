# One build, no recursion: each folder lists its own files in local.mk.

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/include $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11
ARFLAGS = cr

# Everything below the command line. The program, the tests and the benchmarks link it.
noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
# Position-independent, so that the installed library and the mutator for AFL++ can take from it.
libcore_a_CFLAGS = $(AM_CFLAGS) $(WARNINGS) -fPIC -fno-semantic-interposition
LDADD = libcore.a $(DEPS_LIBS) -lm

bin_PROGRAMS = uetdrill
uetdrill_SOURCES =
uetdrill_CFLAGS = $(AM_CFLAGS) $(WARNINGS)

EXTRA_PROGRAMS =
EXTRA_DIST = LICENSE README.md .clang-format .clang-tidy .shellcheckrc docs pcaps scripts suites
CLEANFILES = $(EXTRA_PROGRAMS)

include src/base/local.mk
include src/codec/local.mk
include src/rules/local.mk
include src/refmodel/local.mk
include src/oracle/local.mk
include src/tamper/local.mk
include src/io/local.mk
include src/script/local.mk
include src/dut/local.mk
include src/dut/fabric/local.mk
include src/report/local.mk
include src/runner/local.mk
include src/explore/local.mk
include src/cli/local.mk
include lib/local.mk
include bench/local.mk
include fuzz/local.mk
include tests/local.mk

# All that `make check` runs, so that scripts/test can build first and test after.
.PHONY: test-programs
test-programs: all $(check_PROGRAMS) $(TEST_HELPERS)

# The program looks for its suites beside itself (src/io/paths.c).
EXTRA_uetdrill_DEPENDENCIES = uetdrill-suites
CLEANFILES += uetdrill-suites
uetdrill-suites:
	$(AM_V_GEN)$(LN_S) -fn $(srcdir)/suites $@
