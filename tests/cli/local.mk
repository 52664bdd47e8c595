# Tests of src/cli.
SHELL_TESTS += tests/cli/decode.sh
