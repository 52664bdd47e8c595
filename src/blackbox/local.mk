# Sources of src/blackbox.
libcore_a_SOURCES += src/blackbox/blackbox.c
libcore_a_SOURCES += src/blackbox/blackbox.h
libcore_a_SOURCES += src/blackbox/corpus.c
libcore_a_SOURCES += src/blackbox/corpus.h
libcore_a_SOURCES += src/blackbox/finding.c
libcore_a_SOURCES += src/blackbox/round.c
libcore_a_SOURCES += src/blackbox/round.h
libcore_a_SOURCES += src/blackbox/script.c
libcore_a_SOURCES += src/blackbox/state.c
libcore_a_SOURCES += src/blackbox/state.h
libcore_a_SOURCES += src/blackbox/trial.c
libcore_a_SOURCES += src/blackbox/trial.h
