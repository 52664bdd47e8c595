# Sources of src/report.
libcore_a_SOURCES += src/report/report.h
