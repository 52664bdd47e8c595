# Tests of src/explore.
SHELL_TESTS += tests/explore/explore.sh
