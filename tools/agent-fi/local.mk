# The agent for libfabric devices, where libfabric is installed.
if HAVE_FABRIC
bin_PROGRAMS += uetdrill-agent-fi
endif
uetdrill_agent_fi_SOURCES = tools/agent-fi/calls.c
uetdrill_agent_fi_SOURCES += tools/agent-fi/endpoint.c
uetdrill_agent_fi_SOURCES += tools/agent-fi/endpoint.h
uetdrill_agent_fi_SOURCES += tools/agent-fi/main.c
uetdrill_agent_fi_SOURCES += tools/agent-fi/peer.c
uetdrill_agent_fi_SOURCES += tools/agent-fi/peer.h
uetdrill_agent_fi_CFLAGS = $(AM_CFLAGS) $(WARNINGS) $(FABRIC_CFLAGS)
uetdrill_agent_fi_LDADD = $(LDADD) $(FABRIC_LIBS)
