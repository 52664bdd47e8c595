# Sources of src/refmodel/tss.
libcore_a_SOURCES += src/refmodel/tss/options.def
libcore_a_SOURCES += src/refmodel/tss/protection.c
libcore_a_SOURCES += src/refmodel/tss/start.c
libcore_a_SOURCES += src/refmodel/tss/tss.h
