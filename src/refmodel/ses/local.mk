# Sources of src/refmodel/ses.
libcore_a_SOURCES += src/refmodel/ses/atomic.c
libcore_a_SOURCES += src/refmodel/ses/atomic.h
libcore_a_SOURCES += src/refmodel/ses/buffer.c
libcore_a_SOURCES += src/refmodel/ses/index.c
libcore_a_SOURCES += src/refmodel/ses/operation.c
libcore_a_SOURCES += src/refmodel/ses/options.def
libcore_a_SOURCES += src/refmodel/ses/outcome.c
libcore_a_SOURCES += src/refmodel/ses/receive.c
libcore_a_SOURCES += src/refmodel/ses/response.c
libcore_a_SOURCES += src/refmodel/ses/rma.c
libcore_a_SOURCES += src/refmodel/ses/segment.c
libcore_a_SOURCES += src/refmodel/ses/ses.h
libcore_a_SOURCES += src/refmodel/ses/support.c
libcore_a_SOURCES += src/refmodel/ses/target.c
