# Sources of src/serve.
libcore_a_SOURCES += src/serve/cable.c
libcore_a_SOURCES += src/serve/cable.h
libcore_a_SOURCES += src/serve/mirror.c
libcore_a_SOURCES += src/serve/mirror.h
libcore_a_SOURCES += src/serve/process_fault.c
libcore_a_SOURCES += src/serve/process_fault.h
libcore_a_SOURCES += src/serve/server.c
libcore_a_SOURCES += src/serve/server.h
libcore_a_SOURCES += src/serve/simulate.c
libcore_a_SOURCES += src/serve/simulate.h
