# Tests of src/runner.
SHELL_TESTS += tests/runner/switch.sh
