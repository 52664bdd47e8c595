# Sources of src/oracle/link.
libcore_a_SOURCES += src/oracle/link/credit_receiver.c
libcore_a_SOURCES += src/oracle/link/credit_sender.c
libcore_a_SOURCES += src/oracle/link/dcbx.c
libcore_a_SOURCES += src/oracle/link/delivery.c
libcore_a_SOURCES += src/oracle/link/evidence.c
libcore_a_SOURCES += src/oracle/link/judge.c
libcore_a_SOURCES += src/oracle/link/judge.h
libcore_a_SOURCES += src/oracle/link/line.c
libcore_a_SOURCES += src/oracle/link/link.h
libcore_a_SOURCES += src/oracle/link/llr_receiver.c
libcore_a_SOURCES += src/oracle/link/llr_sender.c
libcore_a_SOURCES += src/oracle/link/llr_timers.c
libcore_a_SOURCES += src/oracle/link/negotiation.c
libcore_a_SOURCES += src/oracle/link/oracle.c
libcore_a_SOURCES += src/oracle/link/pause.c
libcore_a_SOURCES += src/oracle/link/watch.c
libcore_a_SOURCES += src/oracle/link/watch.h
