# Tests of the manual.
SHELL_TESTS += tests/docs/manual.sh
SHELL_TESTS += tests/docs/rules.sh
check_PROGRAMS += tests/docs/names
tests_docs_names_LDADD = $(UNIT_LIBS)
