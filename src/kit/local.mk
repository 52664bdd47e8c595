# Sources of src/kit.
libcore_a_SOURCES += src/kit/checker.c
libcore_a_SOURCES += src/kit/checker.h
libcore_a_SOURCES += src/kit/fields.c
libcore_a_SOURCES += src/kit/line.c
libcore_a_SOURCES += src/kit/peer.c
libcore_a_SOURCES += src/kit/recipe.c
libcore_a_SOURCES += src/kit/recipe.h
libcore_a_SOURCES += src/kit/request.c
libcore_a_SOURCES += src/kit/request.h
libcore_a_SOURCES += src/kit/results.c
libcore_a_SOURCES += src/kit/setup.c
libcore_a_SOURCES += src/kit/setup.h
libcore_a_SOURCES += src/kit/stimulus.c
libcore_a_SOURCES += src/kit/stimulus.h
libcore_a_SOURCES += src/kit/upper.c
