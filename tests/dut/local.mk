# Tests of src/dut.
check_PROGRAMS += tests/dut/profile
tests_dut_profile_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/dut/agent_fi.sh
