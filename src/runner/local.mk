# Sources of src/runner.
libcore_a_SOURCES += src/runner/check.c
libcore_a_SOURCES += src/runner/check.h
libcore_a_SOURCES += src/runner/check_excerpt.c
libcore_a_SOURCES += src/runner/check_excerpt.h
libcore_a_SOURCES += src/runner/check_fold.c
libcore_a_SOURCES += src/runner/check_fold.h
libcore_a_SOURCES += src/runner/check_remarks.c
libcore_a_SOURCES += src/runner/check_remarks.h
