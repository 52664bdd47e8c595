# Tests of src/agent.
SHELL_TESTS += tests/agent/agent_fi.sh
check_PROGRAMS += tests/agent/protocol
tests_agent_protocol_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/agent/agents.sh
SHELL_TESTS += tests/agent/skeleton.sh

# uetdrill-agent-fi on a provider with the ways of the public UET ones.
if HAVE_FABRIC
TEST_HELPERS += tests/agent/strict-agent-fi
endif
tests_agent_strict_agent_fi_SOURCES = $(uetdrill_agent_fi_SOURCES) tests/agent/strict_provider.c
tests_agent_strict_agent_fi_CFLAGS = $(uetdrill_agent_fi_CFLAGS)
tests_agent_strict_agent_fi_LDFLAGS = -Wl,--wrap=fi_fabric
tests_agent_strict_agent_fi_LDADD = $(uetdrill_agent_fi_LDADD)
