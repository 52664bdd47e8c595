# Sources of src/runner/basics.
libcore_a_SOURCES += src/runner/basics/basics.c
libcore_a_SOURCES += src/runner/basics/basics.h
libcore_a_SOURCES += src/runner/basics/blocking.c
libcore_a_SOURCES += src/runner/basics/probe.c
libcore_a_SOURCES += src/runner/basics/probe.h
libcore_a_SOURCES += src/runner/basics/symptom.c
libcore_a_SOURCES += src/runner/basics/control.c
libcore_a_SOURCES += src/runner/basics/control.h
libcore_a_SOURCES += src/runner/basics/haste.c
