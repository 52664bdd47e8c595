# Sources of src/runner/endpoint.
libcore_a_SOURCES += src/runner/endpoint/bench.c
libcore_a_SOURCES += src/runner/endpoint/buffers.c
libcore_a_SOURCES += src/runner/endpoint/expect.c
libcore_a_SOURCES += src/runner/endpoint/feedback.c
libcore_a_SOURCES += src/runner/endpoint/feedback.h
libcore_a_SOURCES += src/runner/endpoint/memory.c
libcore_a_SOURCES += src/runner/endpoint/messages.c
libcore_a_SOURCES += src/runner/endpoint/objects.c
libcore_a_SOURCES += src/runner/endpoint/proof.c
libcore_a_SOURCES += src/runner/endpoint/pump.c
libcore_a_SOURCES += src/runner/endpoint/security.c
libcore_a_SOURCES += src/runner/endpoint/send.c
libcore_a_SOURCES += src/runner/endpoint/tester.h
libcore_a_SOURCES += src/runner/endpoint/habits.c
libcore_a_SOURCES += src/runner/endpoint/habits.h
libcore_a_SOURCES += src/runner/endpoint/scoring.c
libcore_a_SOURCES += src/runner/endpoint/scoring.h
