# Sources of src/explore.
libcore_a_SOURCES += src/explore/gen.c
libcore_a_SOURCES += src/explore/gen.h
libcore_a_SOURCES += src/explore/gen_load.c
libcore_a_SOURCES += src/explore/gen_load.h
