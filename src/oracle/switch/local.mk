# Sources of src/oracle/switch.
libcore_a_SOURCES += src/oracle/switch/judge.c
libcore_a_SOURCES += src/oracle/switch/pairs.c
libcore_a_SOURCES += src/oracle/switch/pairs.h
libcore_a_SOURCES += src/oracle/switch/routes.c
libcore_a_SOURCES += src/oracle/switch/state.h
libcore_a_SOURCES += src/oracle/switch/view.c
