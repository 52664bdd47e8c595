# Tests of src/kit. scripts/testbench runs those that need a simulator or Python.
check_PROGRAMS += tests/kit/kit
tests_kit_kit_LDADD = $(UNIT_LIBS)

# The program looks for the model's variants beside itself.
EXTRA_tests_kit_kit_DEPENDENCIES = tests/kit/uetdrill-suites
CLEANFILES += tests/kit/uetdrill-suites
tests/kit/uetdrill-suites:
	$(AM_V_GEN)$(MKDIR_P) tests/kit && $(LN_S) -fn '$(abs_srcdir)/suites' $@
