# Sources of src/codec.
libcore_a_SOURCES += src/codec/address.c
libcore_a_SOURCES += src/codec/address.h
libcore_a_SOURCES += src/codec/chain.h
libcore_a_SOURCES += src/codec/crc.c
libcore_a_SOURCES += src/codec/decode.c
libcore_a_SOURCES += src/codec/encode.c
libcore_a_SOURCES += src/codec/field.c
libcore_a_SOURCES += src/codec/field.h
libcore_a_SOURCES += src/codec/layouts.h
libcore_a_SOURCES += src/codec/member.h
libcore_a_SOURCES += src/codec/names.c
libcore_a_SOURCES += src/codec/names.h
libcore_a_SOURCES += src/codec/print.c
libcore_a_SOURCES += src/codec/print.h
libcore_a_SOURCES += src/codec/unwrap.c
libcore_a_SOURCES += src/codec/unwrap.h
