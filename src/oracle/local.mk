# Sources of src/oracle.
libcore_a_SOURCES += src/oracle/oracle.h
