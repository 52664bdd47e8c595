# Sources of src/tamper.
libcore_a_SOURCES += src/tamper/draft.c
libcore_a_SOURCES += src/tamper/draft.h
libcore_a_SOURCES += src/tamper/selector.c
libcore_a_SOURCES += src/tamper/selector.h
libcore_a_SOURCES += src/tamper/tamper.c
libcore_a_SOURCES += src/tamper/tamper.h
