# Tests of scripts/.
SHELL_TESTS += tests/scripts/setup.sh
