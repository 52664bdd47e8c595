# Sources of src/capture/detect.
libcore_a_SOURCES += src/capture/detect/batch.c
libcore_a_SOURCES += src/capture/detect/batch.h
libcore_a_SOURCES += src/capture/detect/continuity.c
libcore_a_SOURCES += src/capture/detect/continuity.h
libcore_a_SOURCES += src/capture/detect/joined.c
libcore_a_SOURCES += src/capture/detect/joined.h
libcore_a_SOURCES += src/capture/detect/ports.c
libcore_a_SOURCES += src/capture/detect/ports.h
libcore_a_SOURCES += src/capture/detect/protection.c
libcore_a_SOURCES += src/capture/detect/protection.h
libcore_a_SOURCES += src/capture/detect/slices.c
libcore_a_SOURCES += src/capture/detect/slices.h
libcore_a_SOURCES += src/capture/detect/strays.c
libcore_a_SOURCES += src/capture/detect/strays.h
libcore_a_SOURCES += src/capture/detect/traffic.c
libcore_a_SOURCES += src/capture/detect/traffic.h
