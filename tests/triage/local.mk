# Tests of src/triage.
SHELL_TESTS += tests/triage/triage.sh
EXTRA_DIST += tests/triage/stack.c
