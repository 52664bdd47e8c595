# Sources of src/oracle/roce.
libcore_a_SOURCES += src/oracle/roce/congestion.c
libcore_a_SOURCES += src/oracle/roce/format.c
libcore_a_SOURCES += src/oracle/roce/in_order.c
libcore_a_SOURCES += src/oracle/roce/in_order.h
libcore_a_SOURCES += src/oracle/roce/mtu_trap.c
libcore_a_SOURCES += src/oracle/roce/requests.c
libcore_a_SOURCES += src/oracle/roce/responses.c
libcore_a_SOURCES += src/oracle/roce/roce.c
libcore_a_SOURCES += src/oracle/roce/roce.h
libcore_a_SOURCES += src/oracle/roce/state.h
