# Sources of src/check.
libcore_a_SOURCES += src/check/check.c
libcore_a_SOURCES += src/check/check.h
libcore_a_SOURCES += src/check/excerpt.c
libcore_a_SOURCES += src/check/excerpt.h
libcore_a_SOURCES += src/check/fold.c
libcore_a_SOURCES += src/check/fold.h
libcore_a_SOURCES += src/check/link.c
libcore_a_SOURCES += src/check/link.h
libcore_a_SOURCES += src/check/pipeline.c
libcore_a_SOURCES += src/check/pipeline.h
libcore_a_SOURCES += src/check/recording.c
libcore_a_SOURCES += src/check/recording.h
libcore_a_SOURCES += src/check/remarks.c
libcore_a_SOURCES += src/check/remarks.h
libcore_a_SOURCES += src/check/switch.c
libcore_a_SOURCES += src/check/switch.h
