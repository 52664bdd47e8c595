# Sources of src/cli.
uetdrill_SOURCES += src/cli/options/capture.c
uetdrill_SOURCES += src/cli/options/capture.h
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
uetdrill_SOURCES += src/cli/help/help.c
uetdrill_SOURCES += src/cli/help/help.h
uetdrill_SOURCES += src/cli/inline.c
uetdrill_SOURCES += src/cli/interrupt.c
uetdrill_SOURCES += src/cli/interrupt.h
uetdrill_SOURCES += src/cli/list.c
uetdrill_SOURCES += src/cli/list_fields.c
uetdrill_SOURCES += src/cli/list_fields.h
uetdrill_SOURCES += src/cli/main.c
uetdrill_SOURCES += src/cli/help/man_page.c
uetdrill_SOURCES += src/cli/options/inputs.c
uetdrill_SOURCES += src/cli/options/inputs.h
uetdrill_SOURCES += src/cli/replay.c
uetdrill_SOURCES += src/cli/report.c
uetdrill_SOURCES += src/cli/run.c
uetdrill_SOURCES += src/cli/selftest.c
uetdrill_SOURCES += src/cli/serve.c
uetdrill_SOURCES += src/cli/options/session.c
uetdrill_SOURCES += src/cli/options/session.h
uetdrill_SOURCES += src/cli/triage.c
uetdrill_SOURCES += src/cli/triage.h
uetdrill_SOURCES += src/cli/verify.c
include src/cli/decode/local.mk
include src/cli/embedded.mk
include src/cli/manual.mk
uetdrill_SOURCES += src/cli/options/expected_names.c
uetdrill_SOURCES += src/cli/options/expected_names.h
