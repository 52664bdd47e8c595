# Sources of src/oracle/endpoint/cms.
libcore_a_SOURCES += src/oracle/endpoint/cms/figures.c
libcore_a_SOURCES += src/oracle/endpoint/cms/rules.c
libcore_a_SOURCES += src/oracle/endpoint/cms/traffic.c
libcore_a_SOURCES += src/oracle/endpoint/cms/traffic.h
