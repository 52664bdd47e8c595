# Sources of src/runner/selftest.
libcore_a_SOURCES += src/runner/selftest/draws.c
libcore_a_SOURCES += src/runner/selftest/rules.c
libcore_a_SOURCES += src/runner/selftest/selftest.c
libcore_a_SOURCES += src/runner/selftest/selftest.h
libcore_a_SOURCES += src/runner/selftest/state.h
