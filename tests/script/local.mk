# Tests of src/script.
check_PROGRAMS += tests/script/language
tests_script_language_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/script/widths
tests_script_widths_LDADD = $(UNIT_LIBS)
