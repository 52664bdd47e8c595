# Tests of src/explore.
SHELL_TESTS += tests/explore/explore.sh
check_PROGRAMS += tests/explore/assemble
tests_explore_assemble_LDADD = $(UNIT_LIBS)
