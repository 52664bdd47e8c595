# Sources of src/refmodel/cms.
libcore_a_SOURCES += src/refmodel/cms/ccc.c
libcore_a_SOURCES += src/refmodel/cms/ccc.h
libcore_a_SOURCES += src/refmodel/cms/cms.h
libcore_a_SOURCES += src/refmodel/cms/credit.c
libcore_a_SOURCES += src/refmodel/cms/credit.h
libcore_a_SOURCES += src/refmodel/cms/grants.c
libcore_a_SOURCES += src/refmodel/cms/grants.h
libcore_a_SOURCES += src/refmodel/cms/nscc.c
libcore_a_SOURCES += src/refmodel/cms/nscc.h
libcore_a_SOURCES += src/refmodel/cms/options.def
libcore_a_SOURCES += src/refmodel/cms/paths.c
libcore_a_SOURCES += src/refmodel/cms/paths.h
libcore_a_SOURCES += src/refmodel/cms/receiver.c
libcore_a_SOURCES += src/refmodel/cms/sender.c
