# Tests of src/oracle.
ORACLE_SCENE = tests/oracle/scene.c tests/oracle/scene.h
check_PROGRAMS += tests/oracle/any_order
tests_oracle_any_order_SOURCES = tests/oracle/any_order.c $(ORACLE_SCENE)
tests_oracle_any_order_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/oracle/checker
tests_oracle_checker_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/oracle/evidence
tests_oracle_evidence_SOURCES = tests/oracle/evidence.c $(ORACLE_SCENE)
tests_oracle_evidence_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/oracle/live
tests_oracle_live_SOURCES = tests/oracle/live.c $(ORACLE_SCENE)
tests_oracle_live_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/oracle/strangers.sh
check_PROGRAMS += tests/oracle/hostile
tests_oracle_hostile_SOURCES = tests/oracle/hostile.c $(ORACLE_SCENE)
tests_oracle_hostile_LDADD = $(UNIT_LIBS)
