# Sources of src/oracle/endpoint/tss.
libcore_a_SOURCES += src/oracle/endpoint/tss/checks.h
libcore_a_SOURCES += src/oracle/endpoint/tss/counters.c
libcore_a_SOURCES += src/oracle/endpoint/tss/sealing.c
libcore_a_SOURCES += src/oracle/endpoint/tss/tss.c
libcore_a_SOURCES += src/oracle/endpoint/tss/tss.h
