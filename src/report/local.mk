# Sources of src/report.
libcore_a_SOURCES += src/report/arena.c
libcore_a_SOURCES += src/report/arena.h
libcore_a_SOURCES += src/report/catalogue.c
libcore_a_SOURCES += src/report/catalogue.h
libcore_a_SOURCES += src/report/certify.c
libcore_a_SOURCES += src/report/certify.h
libcore_a_SOURCES += src/report/checklist.c
libcore_a_SOURCES += src/report/checklist.h
libcore_a_SOURCES += src/report/conditions.c
libcore_a_SOURCES += src/report/expect.c
libcore_a_SOURCES += src/report/expect.h
libcore_a_SOURCES += src/report/frames.c
libcore_a_SOURCES += src/report/frames.h
libcore_a_SOURCES += src/report/report.c
libcore_a_SOURCES += src/report/report.h
libcore_a_SOURCES += src/report/results.c
libcore_a_SOURCES += src/report/results.h
libcore_a_SOURCES += src/report/rule_table.c
libcore_a_SOURCES += src/report/rule_table.h
libcore_a_SOURCES += src/report/verdict.c
libcore_a_SOURCES += src/report/verdict.h
include src/report/format/local.mk
include src/report/store/local.mk
libcore_a_SOURCES += src/report/rule_counts.c
libcore_a_SOURCES += src/report/rule_counts.h
