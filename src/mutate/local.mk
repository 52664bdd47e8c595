# Sources of src/mutate.
libcore_a_SOURCES += src/mutate/compare.c
libcore_a_SOURCES += src/mutate/compare.h
libcore_a_SOURCES += src/mutate/entry.c
libcore_a_SOURCES += src/mutate/entry.h
libcore_a_SOURCES += src/mutate/frame.c
libcore_a_SOURCES += src/mutate/frame.h
libcore_a_SOURCES += src/mutate/input.c
libcore_a_SOURCES += src/mutate/input.h
libcore_a_SOURCES += src/mutate/mutate.c
libcore_a_SOURCES += src/mutate/mutate.h
libcore_a_SOURCES += src/mutate/packet.c
libcore_a_SOURCES += src/mutate/stock.c
libcore_a_SOURCES += src/mutate/stock.h
libcore_a_SOURCES += src/mutate/target.c
libcore_a_SOURCES += src/mutate/value.c
libcore_a_SOURCES += src/mutate/value.h
