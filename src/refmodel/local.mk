# Sources of src/refmodel.
libcore_a_SOURCES += src/refmodel/budget.c
libcore_a_SOURCES += src/refmodel/congestion.h
libcore_a_SOURCES += src/refmodel/coverage.c
libcore_a_SOURCES += src/refmodel/coverage.h
libcore_a_SOURCES += src/refmodel/frame.c
libcore_a_SOURCES += src/refmodel/message.h
libcore_a_SOURCES += src/refmodel/model.c
libcore_a_SOURCES += src/refmodel/model.h
libcore_a_SOURCES += src/refmodel/options.c
libcore_a_SOURCES += src/refmodel/options.def
libcore_a_SOURCES += src/refmodel/options.h
libcore_a_SOURCES += src/refmodel/scripted.c
libcore_a_SOURCES += src/refmodel/scripted.h
libcore_a_SOURCES += src/refmodel/state.h
libcore_a_SOURCES += src/refmodel/timer.c
libcore_a_SOURCES += src/refmodel/timer.h
include src/refmodel/cms/local.mk
include src/refmodel/link/local.mk
include src/refmodel/pds/local.mk
include src/refmodel/ses/local.mk
include src/refmodel/switch/local.mk
include src/refmodel/tss/local.mk
