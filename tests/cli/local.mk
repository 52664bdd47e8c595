# Tests of src/cli.
SHELL_TESTS += tests/cli/decode.sh
SHELL_TESTS += tests/cli/captures.sh
SHELL_TESTS += tests/cli/gen.sh
SHELL_TESTS += tests/cli/golden.sh
SHELL_TESTS += tests/cli/watch.sh
SHELL_TESTS += tests/cli/help.sh
SHELL_TESTS += tests/cli/wireshark.sh
