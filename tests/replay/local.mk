# Tests of src/replay.
SHELL_TESTS += tests/replay/replay.sh
SHELL_TESTS += tests/replay/wire.sh
