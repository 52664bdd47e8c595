# Sources of src/gen.
libcore_a_SOURCES += src/gen/gen.c
libcore_a_SOURCES += src/gen/gen.h
libcore_a_SOURCES += src/gen/incast.c
libcore_a_SOURCES += src/gen/incast.h
libcore_a_SOURCES += src/gen/load.c
libcore_a_SOURCES += src/gen/load.h
