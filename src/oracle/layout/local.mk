# Sources of src/oracle/layout.
libcore_a_SOURCES += src/oracle/layout/misfit.c
libcore_a_SOURCES += src/oracle/layout/misfit.h
libcore_a_SOURCES += src/oracle/layout/survey.c
libcore_a_SOURCES += src/oracle/layout/survey.h
