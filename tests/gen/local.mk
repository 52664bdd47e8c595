# Tests of src/gen.
SHELL_TESTS += tests/gen/gen.sh
check_PROGRAMS += tests/gen/incast
tests_gen_incast_LDADD = $(UNIT_LIBS)
