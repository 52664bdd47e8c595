# Sources of src/refmodel/pds.
libcore_a_SOURCES += src/refmodel/pds/acked.c
libcore_a_SOURCES += src/refmodel/pds/build.c
libcore_a_SOURCES += src/refmodel/pds/closing.c
libcore_a_SOURCES += src/refmodel/pds/control.c
libcore_a_SOURCES += src/refmodel/pds/destination.c
libcore_a_SOURCES += src/refmodel/pds/dispatch.c
libcore_a_SOURCES += src/refmodel/pds/loss.c
libcore_a_SOURCES += src/refmodel/pds/options.def
libcore_a_SOURCES += src/refmodel/pds/pdc.c
libcore_a_SOURCES += src/refmodel/pds/pds.h
libcore_a_SOURCES += src/refmodel/pds/queue.c
libcore_a_SOURCES += src/refmodel/pds/reply.c
libcore_a_SOURCES += src/refmodel/pds/request.c
libcore_a_SOURCES += src/refmodel/pds/source.c
