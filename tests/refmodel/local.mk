# Tests of src/refmodel.
check_PROGRAMS += tests/refmodel/nscc
tests_refmodel_nscc_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/refmodel/credit
tests_refmodel_credit_LDADD = $(UNIT_LIBS)
