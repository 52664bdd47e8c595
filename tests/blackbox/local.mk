# Tests of src/blackbox.
SHELL_TESTS += tests/blackbox/fuzz.sh
