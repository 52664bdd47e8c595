# Sources of src/refmodel/link.
libcore_a_SOURCES += src/refmodel/link/credits.c
libcore_a_SOURCES += src/refmodel/link/link.h
libcore_a_SOURCES += src/refmodel/link/llr_receive.c
libcore_a_SOURCES += src/refmodel/link/llr_send.c
libcore_a_SOURCES += src/refmodel/link/negotiate.c
libcore_a_SOURCES += src/refmodel/link/options.def
libcore_a_SOURCES += src/refmodel/link/pause.c
libcore_a_SOURCES += src/refmodel/link/port.c
libcore_a_SOURCES += src/refmodel/link/port.h
libcore_a_SOURCES += src/refmodel/link/queue.c
libcore_a_SOURCES += src/refmodel/link/transmit.c
