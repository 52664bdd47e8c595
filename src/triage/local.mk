# Sources of src/triage.
libcore_a_SOURCES += src/triage/engine.c
libcore_a_SOURCES += src/triage/engine.h
libcore_a_SOURCES += src/triage/harness.c
libcore_a_SOURCES += src/triage/harness.h
libcore_a_SOURCES += src/triage/inputs.c
libcore_a_SOURCES += src/triage/inputs.h
libcore_a_SOURCES += src/triage/minimise.c
libcore_a_SOURCES += src/triage/minimise.h
libcore_a_SOURCES += src/triage/specimen.c
libcore_a_SOURCES += src/triage/specimen.h
libcore_a_SOURCES += src/triage/triage.c
libcore_a_SOURCES += src/triage/triage.h
