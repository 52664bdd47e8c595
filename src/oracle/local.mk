# Sources of src/oracle.
libcore_a_SOURCES += src/oracle/formulas.c
libcore_a_SOURCES += src/oracle/formulas.h
libcore_a_SOURCES += src/oracle/report.c
libcore_a_SOURCES += src/oracle/report.h
include src/oracle/endpoint/local.mk
include src/oracle/link/local.mk
include src/oracle/roce/local.mk
include src/oracle/switch/local.mk
include src/oracle/layout/local.mk
