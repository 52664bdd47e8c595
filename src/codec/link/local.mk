# Sources of src/codec/link.
libcore_a_SOURCES += src/codec/link/block.c
libcore_a_SOURCES += src/codec/link/control.c
libcore_a_SOURCES += src/codec/link/control.h
libcore_a_SOURCES += src/codec/link/event.h
libcore_a_SOURCES += src/codec/link/framing.c
libcore_a_SOURCES += src/codec/link/framing.h
libcore_a_SOURCES += src/codec/link/lldp.c
libcore_a_SOURCES += src/codec/link/lldp.h
libcore_a_SOURCES += src/codec/link/print.c
libcore_a_SOURCES += src/codec/link/print.h
libcore_a_SOURCES += src/codec/link/settings.c
libcore_a_SOURCES += src/codec/link/settings.def
libcore_a_SOURCES += src/codec/link/settings.h
libcore_a_SOURCES += src/codec/link/ue_tlv.c
libcore_a_SOURCES += src/codec/link/ue_tlv.h
libcore_a_SOURCES += src/codec/link/word.c
libcore_a_SOURCES += src/codec/link/word.h
