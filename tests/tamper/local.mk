# Tests of src/tamper.
check_PROGRAMS += tests/tamper/lines
tests_tamper_lines_LDADD = $(UNIT_LIBS)
