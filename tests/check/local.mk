# Tests of src/check.
SHELL_TESTS += tests/check/captures.sh
SHELL_TESTS += tests/check/live.sh
SHELL_TESTS += tests/check/link.sh
SHELL_TESTS += tests/check/rigs.sh
SHELL_TESTS += tests/check/jobs.sh
