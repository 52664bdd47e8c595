# Tests of src/rules.
check_PROGRAMS += tests/rules/sources
tests_rules_sources_LDADD = $(UNIT_LIBS)
