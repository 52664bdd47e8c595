# Sources of src/oracle/endpoint/ses.
libcore_a_SOURCES += src/oracle/endpoint/ses/deferral.c
libcore_a_SOURCES += src/oracle/endpoint/ses/header.c
libcore_a_SOURCES += src/oracle/endpoint/ses/message.c
libcore_a_SOURCES += src/oracle/endpoint/ses/read.c
libcore_a_SOURCES += src/oracle/endpoint/ses/response.c
