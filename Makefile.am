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
EXTRA_uetdrill_DEPENDENCIES =

EXTRA_PROGRAMS =
EXTRA_DIST = LICENSE README.md CHANGELOG.md .clang-format .clang-tidy .shellcheckrc
CLEANFILES = $(EXTRA_PROGRAMS)

include src/base/local.mk
include src/codec/local.mk
include src/rules/local.mk
include src/device/local.mk
include src/ledger/local.mk
include src/refmodel/local.mk
include src/oracle/local.mk
include src/scoreboard/local.mk
include src/tamper/local.mk
include src/os/local.mk
include src/capture/local.mk
include src/script/local.mk
include src/mutate/local.mk
include src/profile/local.mk
include src/agent/local.mk
include src/standin/local.mk
include src/dut/local.mk
include src/report/local.mk
include src/runner/local.mk
include src/serve/local.mk
include src/check/local.mk
include src/gen/local.mk
include src/replay/local.mk
include src/doctor/local.mk
include src/explore/local.mk
include src/blackbox/local.mk
include src/triage/local.mk
include src/inline/local.mk
include src/kit/local.mk
include src/cli/local.mk
include tools/agent-fi/local.mk
include lib/local.mk
include bench/local.mk
include fuzz/local.mk
include tests/local.mk
include debian/local.mk

# All that `make check` runs, so that scripts/test can build first and test after.
.PHONY: test-programs
test-programs: all $(check_PROGRAMS) $(TEST_HELPERS)

# The program looks for its suites beside itself (src/os/paths.c).
EXTRA_uetdrill_DEPENDENCIES += uetdrill-suites
CLEANFILES += uetdrill-suites
uetdrill-suites:
	$(AM_V_GEN)$(LN_S) -fn $(srcdir)/suites $@

# These are installed whole, so a new test or page needs no line here. The manual keeps the layout
# of the source tree, for the sake of its links.
DATA_TREES = suites
MANUAL_TREES = docs examples pcaps reports
doc_DATA = README.md CHANGELOG.md LICENSE
TREES = $(srcdir)/scripts/trees

install-data-local: install-trees
uninstall-local: uninstall-trees
.PHONY: install-trees uninstall-trees

install-trees: uetdrill$(EXEEXT)
	$(TREES) copy $(srcdir) '$(DESTDIR)$(pkgdatadir)' $(DATA_TREES)
	$(TREES) copy $(srcdir) '$(DESTDIR)$(docdir)' $(MANUAL_TREES)
if !CROSS_COMPILING
	UETDRILL_SUITES=$(srcdir)/suites ./uetdrill list rules --format markdown \
		>'$(DESTDIR)$(docdir)/docs/reference/rule-table.md'
	chmod 644 '$(DESTDIR)$(docdir)/docs/reference/rule-table.md'
endif

uninstall-trees:
	rm -f '$(DESTDIR)$(docdir)/docs/reference/rule-table.md'
	$(TREES) remove $(srcdir) '$(DESTDIR)$(pkgdatadir)' $(DATA_TREES)
	$(TREES) remove $(srcdir) '$(DESTDIR)$(docdir)' $(MANUAL_TREES)

# The tarball takes whole folders too, less what a build within the source tree left in them.
dist-hook:
	chmod -R u+w $(distdir)
	$(TREES) copy $(srcdir) $(distdir) bench fuzz include lib python scripts src sv tests tools \
		$(DATA_TREES) $(MANUAL_TREES)
	cd $(distdir) && rm -f $(check_PROGRAMS) $(CLEANFILES) $(TEST_LOGS) $(TEST_LOGS:.log=.trs)
