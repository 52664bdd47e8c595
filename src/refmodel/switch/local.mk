# Sources of src/refmodel/switch.
libcore_a_SOURCES += src/refmodel/switch/options.def
libcore_a_SOURCES += src/refmodel/switch/queues.c
libcore_a_SOURCES += src/refmodel/switch/state.h
libcore_a_SOURCES += src/refmodel/switch/switch.c
libcore_a_SOURCES += src/refmodel/switch/switch.h
libcore_a_SOURCES += src/refmodel/switch/transit.c
libcore_a_SOURCES += src/refmodel/switch/trim.c
