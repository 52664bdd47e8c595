# Tests of src/cli.
SHELL_TESTS += tests/cli/decode.sh
SHELL_TESTS += tests/cli/golden.sh
SHELL_TESTS += tests/cli/help.sh
SHELL_TESTS += tests/cli/wireshark.sh
