# Tests of the manual.
SHELL_TESTS += tests/docs/manual.sh
EXTRA_DIST += tests/docs/README.md tests/docs/page.sh
