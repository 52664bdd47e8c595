# Sources of src/capture/detect.
libcore_a_SOURCES += src/capture/detect/ports.c
libcore_a_SOURCES += src/capture/detect/ports.h
libcore_a_SOURCES += src/capture/detect/protection.c
libcore_a_SOURCES += src/capture/detect/protection.h
libcore_a_SOURCES += src/capture/detect/traffic.c
libcore_a_SOURCES += src/capture/detect/traffic.h
