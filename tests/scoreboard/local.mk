# Tests of src/scoreboard.
SCOREBOARD_STAGE = tests/scoreboard/stage.c tests/scoreboard/stage.h
check_PROGRAMS += tests/scoreboard/arithmetic
tests_scoreboard_arithmetic_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/scoreboard/image
tests_scoreboard_image_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/scoreboard/initiator
tests_scoreboard_initiator_SOURCES = tests/scoreboard/initiator.c $(SCOREBOARD_STAGE)
tests_scoreboard_initiator_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/scoreboard/target
tests_scoreboard_target_SOURCES = tests/scoreboard/target.c $(SCOREBOARD_STAGE)
tests_scoreboard_target_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/scoreboard/unasked.sh
