# Tests of src/agent.
SHELL_TESTS += tests/agent/agent_fi.sh
check_PROGRAMS += tests/agent/protocol
tests_agent_protocol_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/agent/agents.sh
