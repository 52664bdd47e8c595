# Sources of src/oracle/endpoint.
libcore_a_SOURCES += src/oracle/endpoint/ack.c
libcore_a_SOURCES += src/oracle/endpoint/claim.c
libcore_a_SOURCES += src/oracle/endpoint/control.c
libcore_a_SOURCES += src/oracle/endpoint/doubt.c
libcore_a_SOURCES += src/oracle/endpoint/doubt.h
libcore_a_SOURCES += src/oracle/endpoint/envelope.c
libcore_a_SOURCES += src/oracle/endpoint/judge.c
libcore_a_SOURCES += src/oracle/endpoint/judge.h
libcore_a_SOURCES += src/oracle/endpoint/live.c
libcore_a_SOURCES += src/oracle/endpoint/nack.c
libcore_a_SOURCES += src/oracle/endpoint/opening.c
libcore_a_SOURCES += src/oracle/endpoint/oracle.c
libcore_a_SOURCES += src/oracle/endpoint/oracle.h
libcore_a_SOURCES += src/oracle/endpoint/parts.h
libcore_a_SOURCES += src/oracle/endpoint/pdc.c
libcore_a_SOURCES += src/oracle/endpoint/pdc.h
libcore_a_SOURCES += src/oracle/endpoint/pds_header.c
libcore_a_SOURCES += src/oracle/endpoint/reply.c
libcore_a_SOURCES += src/oracle/endpoint/request.c
libcore_a_SOURCES += src/oracle/endpoint/ring.c
libcore_a_SOURCES += src/oracle/endpoint/rudi.c
libcore_a_SOURCES += src/oracle/endpoint/sharing.c
libcore_a_SOURCES += src/oracle/endpoint/slot.c
include src/oracle/endpoint/cms/local.mk
include src/oracle/endpoint/ses/local.mk
include src/oracle/endpoint/tss/local.mk
