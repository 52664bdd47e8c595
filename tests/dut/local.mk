# Tests of src/dut.
check_PROGRAMS += tests/dut/profile
tests_dut_profile_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/dut/agent_fi.sh
check_PROGRAMS += tests/dut/protocol
tests_dut_protocol_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/dut/agents.sh
SHELL_TESTS += tests/dut/loopback.sh
SHELL_TESTS += tests/dut/veth.sh
EXTRA_DIST += tests/dut/support.sh
check_PROGRAMS += tests/dut/probe
tests_dut_probe_LDADD = $(UNIT_LIBS)
