# Sources of src/rules.
libcore_a_SOURCES += src/rules/all.def
libcore_a_SOURCES += src/rules/cms.def
libcore_a_SOURCES += src/rules/link.def
libcore_a_SOURCES += src/rules/pds.def
libcore_a_SOURCES += src/rules/pds_control.def
libcore_a_SOURCES += src/rules/pds_modes.def
libcore_a_SOURCES += src/rules/roce.def
libcore_a_SOURCES += src/rules/rules.c
libcore_a_SOURCES += src/rules/rules.h
libcore_a_SOURCES += src/rules/ses.def
libcore_a_SOURCES += src/rules/ses_codes.def
libcore_a_SOURCES += src/rules/sources.c
libcore_a_SOURCES += src/rules/sources.def
libcore_a_SOURCES += src/rules/sources.h
libcore_a_SOURCES += src/rules/switch.def
libcore_a_SOURCES += src/rules/tss.def
libcore_a_SOURCES += src/rules/wire.def
