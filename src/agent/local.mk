# Sources of src/agent.
libcore_a_SOURCES += src/agent/agent.c
libcore_a_SOURCES += src/agent/agent.h
libcore_a_SOURCES += src/agent/protocol.c
libcore_a_SOURCES += src/agent/protocol.h
libcore_a_SOURCES += src/agent/protocol_keys.c
libcore_a_SOURCES += src/agent/protocol_keys.h
