# Sources of src/device.
libcore_a_SOURCES += src/device/cms.c
libcore_a_SOURCES += src/device/cms.h
libcore_a_SOURCES += src/device/device.c
libcore_a_SOURCES += src/device/device.h
libcore_a_SOURCES += src/device/features.def
libcore_a_SOURCES += src/device/switch.c
libcore_a_SOURCES += src/device/switch.h
libcore_a_SOURCES += src/device/verbs.c
libcore_a_SOURCES += src/device/verbs.h
libcore_a_SOURCES += src/device/opcodes.h
libcore_a_SOURCES += src/device/guarded.c
libcore_a_SOURCES += src/device/guarded.h
