# Sources of src/runner/switch.
libcore_a_SOURCES += src/runner/switch/bench.c
libcore_a_SOURCES += src/runner/switch/burst.h
libcore_a_SOURCES += src/runner/switch/figures.c
libcore_a_SOURCES += src/runner/switch/frames.c
libcore_a_SOURCES += src/runner/switch/rig.c
libcore_a_SOURCES += src/runner/switch/rig.h
