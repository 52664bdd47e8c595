# Sources of src/cli.
uetdrill_SOURCES += src/cli/command.c
uetdrill_SOURCES += src/cli/command.h
uetdrill_SOURCES += src/cli/main.c
uetdrill_SOURCES += src/cli/commands.def
uetdrill_SOURCES += src/cli/capture_options.c
uetdrill_SOURCES += src/cli/capture_options.h
uetdrill_SOURCES += src/cli/decode.c
uetdrill_SOURCES += src/cli/report.c
uetdrill_SOURCES += src/cli/check.c
uetdrill_SOURCES += src/cli/explain.c
uetdrill_SOURCES += src/cli/list.c
uetdrill_SOURCES += src/cli/run.c
uetdrill_SOURCES += src/cli/selftest.c
uetdrill_SOURCES += src/cli/gen.c
uetdrill_SOURCES += src/cli/serve.c
uetdrill_SOURCES += src/cli/doctor.c
