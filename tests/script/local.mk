# Tests of src/script.
check_PROGRAMS += tests/script/language
tests_script_language_LDADD = $(UNIT_LIBS)
