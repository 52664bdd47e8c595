# Sources of src/refmodel.
libcore_a_SOURCES += src/refmodel/model.h
libcore_a_SOURCES += src/refmodel/options.c
libcore_a_SOURCES += src/refmodel/options.def
libcore_a_SOURCES += src/refmodel/options.h
libcore_a_SOURCES += src/refmodel/pds/options.def
libcore_a_SOURCES += src/refmodel/scripted.h
libcore_a_SOURCES += src/refmodel/verbs.c
libcore_a_SOURCES += src/refmodel/verbs.h
