# Unit tests (cmocka, one group per program) and command tests (shell). All print TAP.

check_PROGRAMS =
TEST_HELPERS =
SHELL_TESTS =
# The slow ones start first, so that no core idles at the end.
TESTS = $(SHELL_TESTS) $(check_PROGRAMS)
EXTRA_DIST += $(SHELL_TESTS) tests/support/tap.sh tests/support/unit.h tests/support/wire.sh

# Programs that command tests call; they are no tests themselves.
EXTRA_PROGRAMS += $(TEST_HELPERS)
check_DATA = $(TEST_HELPERS)

AM_CPPFLAGS += -I$(srcdir)/tests
UNIT_LIBS = $(LDADD) $(CMOCKA_LIBS)

TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
AM_TESTS_ENVIRONMENT = export UETDRILL_BUILD='$(abs_builddir)' UETDRILL_SOURCE='$(abs_srcdir)';

include tests/docs/local.mk
include tests/runner/local.mk
include tests/doctor/local.mk
include tests/replay/local.mk
include tests/agent/local.mk
include tests/base/local.mk
include tests/blackbox/local.mk
include tests/capture/local.mk
include tests/check/local.mk
include tests/cli/local.mk
include tests/codec/local.mk
include tests/dut/local.mk
include tests/explore/local.mk
include tests/gen/local.mk
include tests/inline/local.mk
include tests/kit/local.mk
include tests/mutate/local.mk
include tests/oracle/local.mk
include tests/os/local.mk
include tests/profile/local.mk
include tests/refmodel/local.mk
include tests/report/local.mk
include tests/rules/local.mk
include tests/scoreboard/local.mk
include tests/script/local.mk
include tests/scripts/local.mk
include tests/tamper/local.mk
include tests/triage/local.mk
