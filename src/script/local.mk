# Sources of src/script.
libcore_a_SOURCES += src/script/library.h
libcore_a_SOURCES += src/script/quirk.h
