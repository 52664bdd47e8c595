# Sources of src/report/causes.
libcore_a_SOURCES += src/report/causes/causes.c
libcore_a_SOURCES += src/report/causes/causes.h
libcore_a_SOURCES += src/report/causes/diagnosis.c
libcore_a_SOURCES += src/report/causes/diagnosis.h
libcore_a_SOURCES += src/report/causes/skips.c
libcore_a_SOURCES += src/report/causes/skips.h
