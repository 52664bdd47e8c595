# Tests of src/report.
SHELL_TESTS += tests/report/formats.sh
SHELL_TESTS += tests/report/folder.sh
SHELL_TESTS += tests/report/expect.sh
SHELL_TESTS += tests/report/certify.sh
SHELL_TESTS += tests/report/page.sh
SHELL_TESTS += tests/report/schema.sh
SHELL_TESTS += tests/report/shards.sh
SHELL_TESTS += tests/report/signing.sh
TEST_HELPERS += tests/report/reporter
EXTRA_DIST += tests/report/common.sh
SHELL_TESTS += tests/report/skips.sh
SHELL_TESTS += tests/report/nothing_lost.sh
SHELL_TESTS += tests/report/nothing_leaked.sh
SHELL_TESTS += tests/report/handover.sh
SHELL_TESTS += tests/report/release.sh
EXTRA_DIST += tests/report/release
