# Sources of src/scoreboard.
libcore_a_SOURCES += src/scoreboard/answers.c
libcore_a_SOURCES += src/scoreboard/arithmetic.c
libcore_a_SOURCES += src/scoreboard/arithmetic.h
libcore_a_SOURCES += src/scoreboard/board.h
libcore_a_SOURCES += src/scoreboard/gaps.c
libcore_a_SOURCES += src/scoreboard/image.c
libcore_a_SOURCES += src/scoreboard/image.h
libcore_a_SOURCES += src/scoreboard/memory.c
libcore_a_SOURCES += src/scoreboard/notices.c
libcore_a_SOURCES += src/scoreboard/operations.c
libcore_a_SOURCES += src/scoreboard/receives.c
libcore_a_SOURCES += src/scoreboard/regions.c
libcore_a_SOURCES += src/scoreboard/rights.c
libcore_a_SOURCES += src/scoreboard/scoreboard.c
libcore_a_SOURCES += src/scoreboard/scoreboard.h
libcore_a_SOURCES += src/scoreboard/sources.c
libcore_a_SOURCES += src/scoreboard/traffic.c
