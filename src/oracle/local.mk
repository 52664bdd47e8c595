# Sources of src/oracle.
libcore_a_SOURCES += src/oracle/checker.c
include src/oracle/endpoint/local.mk
include src/oracle/link/local.mk
include src/oracle/roce/local.mk
include src/oracle/switch/local.mk
include src/oracle/layout/local.mk
