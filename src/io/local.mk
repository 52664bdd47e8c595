# Sources of src/io.
libcore_a_SOURCES += src/io/paths.c
libcore_a_SOURCES += src/io/paths.h
libcore_a_SOURCES += src/io/pcapng_writer.h
libcore_a_SOURCES += src/io/recording.c
libcore_a_SOURCES += src/io/recording.h
libcore_a_SOURCES += src/io/text_file.c
libcore_a_SOURCES += src/io/text_file.h
