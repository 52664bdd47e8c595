# The agent for libfabric devices, where libfabric is installed.
if HAVE_FABRIC
bin_PROGRAMS += uetdrill-agent-fi
endif
uetdrill_agent_fi_SOURCES = src/dut/fabric/calls.c
uetdrill_agent_fi_SOURCES += src/dut/fabric/endpoint.c
uetdrill_agent_fi_SOURCES += src/dut/fabric/endpoint.h
uetdrill_agent_fi_SOURCES += src/dut/fabric/main.c
uetdrill_agent_fi_CFLAGS = $(AM_CFLAGS) $(WARNINGS) $(FABRIC_CFLAGS)
uetdrill_agent_fi_LDADD = $(LDADD) $(FABRIC_LIBS)
