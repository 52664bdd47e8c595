# Sources of src/explore.
libcore_a_SOURCES += src/explore/explore.c
libcore_a_SOURCES += src/explore/explore.h
libcore_a_SOURCES += src/explore/orders.c
libcore_a_SOURCES += src/explore/sequence.c
libcore_a_SOURCES += src/explore/sequence.h
libcore_a_SOURCES += src/explore/shrink.c
libcore_a_SOURCES += src/explore/shrink.h
libcore_a_SOURCES += src/explore/steps.def
libcore_a_SOURCES += src/explore/walk.c
libcore_a_SOURCES += src/explore/pace.c
libcore_a_SOURCES += src/explore/pace.h
