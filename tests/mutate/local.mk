# Tests of src/mutate.
check_PROGRAMS += tests/mutate/mutate
tests_mutate_mutate_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/mutate/adapter
tests_mutate_adapter_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/mutate/library.sh
