# Tests of src/explore.
SHELL_TESTS += tests/explore/explore.sh
check_PROGRAMS += tests/explore/assemble
tests_explore_assemble_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/explore/mutate
tests_explore_mutate_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/explore/adapter
tests_explore_adapter_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/explore/fuzz.sh
SHELL_TESTS += tests/explore/library.sh
