# Sources of src/cli/decode.
uetdrill_SOURCES += src/cli/decode/decode.c
uetdrill_SOURCES += src/cli/decode/link.c
uetdrill_SOURCES += src/cli/decode/link.h
uetdrill_SOURCES += src/cli/decode/listing.c
uetdrill_SOURCES += src/cli/decode/listing.h
uetdrill_SOURCES += src/cli/decode/wireshark.c
uetdrill_SOURCES += src/cli/decode/wireshark.h
