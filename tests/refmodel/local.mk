# Tests of src/refmodel.
check_PROGRAMS += tests/refmodel/nscc
tests_refmodel_nscc_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/refmodel/credit
tests_refmodel_credit_LDADD = $(UNIT_LIBS)
REFMODEL_PAIR = tests/refmodel/pair.c tests/refmodel/pair.h
check_PROGRAMS += tests/refmodel/exchange
tests_refmodel_exchange_SOURCES = tests/refmodel/exchange.c $(REFMODEL_PAIR)
tests_refmodel_exchange_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/refmodel/sequences
tests_refmodel_sequences_SOURCES = tests/refmodel/sequences.c $(REFMODEL_PAIR)
tests_refmodel_sequences_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/refmodel/atomics
tests_refmodel_atomics_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/refmodel/switch
tests_refmodel_switch_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/refmodel/pattern
tests_refmodel_pattern_LDADD = $(UNIT_LIBS)
