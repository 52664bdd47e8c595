# Sources of src/cli.
uetdrill_SOURCES += src/cli/capture_options.c
uetdrill_SOURCES += src/cli/capture_options.h
uetdrill_SOURCES += src/cli/check.c
uetdrill_SOURCES += src/cli/command.c
uetdrill_SOURCES += src/cli/command.h
uetdrill_SOURCES += src/cli/commands.def
uetdrill_SOURCES += src/cli/doctor.c
uetdrill_SOURCES += src/cli/embedded.h
uetdrill_SOURCES += src/cli/explain.c
uetdrill_SOURCES += src/cli/explore.c
uetdrill_SOURCES += src/cli/fuzz.c
uetdrill_SOURCES += src/cli/gen.c
uetdrill_SOURCES += src/cli/help.c
uetdrill_SOURCES += src/cli/help.h
uetdrill_SOURCES += src/cli/inline.c
uetdrill_SOURCES += src/cli/interrupt.c
uetdrill_SOURCES += src/cli/interrupt.h
uetdrill_SOURCES += src/cli/list.c
uetdrill_SOURCES += src/cli/list_fields.c
uetdrill_SOURCES += src/cli/list_fields.h
uetdrill_SOURCES += src/cli/main.c
uetdrill_SOURCES += src/cli/man_page.c
uetdrill_SOURCES += src/cli/replay.c
uetdrill_SOURCES += src/cli/report.c
uetdrill_SOURCES += src/cli/run.c
uetdrill_SOURCES += src/cli/selftest.c
uetdrill_SOURCES += src/cli/serve.c
uetdrill_SOURCES += src/cli/session_options.c
uetdrill_SOURCES += src/cli/session_options.h
uetdrill_SOURCES += src/cli/triage.c
uetdrill_SOURCES += src/cli/triage.h
uetdrill_SOURCES += src/cli/verify.c
include src/cli/decode/local.mk
include src/cli/embedded.mk
include src/cli/manual.mk
uetdrill_SOURCES += src/cli/expected_names.c
uetdrill_SOURCES += src/cli/expected_names.h
