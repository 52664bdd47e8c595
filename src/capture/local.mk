# Sources of src/capture.
libcore_a_SOURCES += src/capture/capture.c
libcore_a_SOURCES += src/capture/capture.h
libcore_a_SOURCES += src/capture/capture_pcapng.c
libcore_a_SOURCES += src/capture/capture_reader.h
libcore_a_SOURCES += src/capture/decompress.c
libcore_a_SOURCES += src/capture/decompress.h
libcore_a_SOURCES += src/capture/filter.c
libcore_a_SOURCES += src/capture/filter.h
libcore_a_SOURCES += src/capture/frames.c
libcore_a_SOURCES += src/capture/frames.h
libcore_a_SOURCES += src/capture/input.c
libcore_a_SOURCES += src/capture/input.h
libcore_a_SOURCES += src/capture/live.c
libcore_a_SOURCES += src/capture/live.h
libcore_a_SOURCES += src/capture/pcap_format.h
libcore_a_SOURCES += src/capture/pcapng_writer.c
libcore_a_SOURCES += src/capture/pcapng_writer.h
libcore_a_SOURCES += src/capture/recording.c
libcore_a_SOURCES += src/capture/recording.h
libcore_a_SOURCES += src/capture/trace.c
libcore_a_SOURCES += src/capture/trace.h
libcore_a_SOURCES += src/capture/trace_line.c
include src/capture/detect/local.mk
