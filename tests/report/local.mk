# Tests of src/report.
SHELL_TESTS += tests/report/formats.sh
SHELL_TESTS += tests/report/folder.sh
SHELL_TESTS += tests/report/expect.sh
TEST_HELPERS += tests/report/reporter
EXTRA_DIST += tests/report/common.sh
SHELL_TESTS += tests/report/skips.sh
