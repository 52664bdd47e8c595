# Tests of src/runner.
SHELL_TESTS += tests/runner/switch.sh
SHELL_TESTS += tests/runner/congestion.sh
check_PROGRAMS += tests/runner/incast
tests_runner_incast_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/runner/roce.sh
SHELL_TESTS += tests/runner/tss.sh
SHELL_TESTS += tests/runner/run.sh
SHELL_TESTS += tests/runner/link.sh
SHELL_TESTS += tests/runner/link-check.sh
SHELL_TESTS += tests/runner/link-raw.sh
SHELL_TESTS += tests/runner/doctor.sh
SHELL_TESTS += tests/runner/doctor-path.sh
SHELL_TESTS += tests/runner/replay.sh
SHELL_TESTS += tests/runner/replay-wire.sh
SHELL_TESTS += tests/runner/innocent.sh
