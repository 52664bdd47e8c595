# Sources of src/report/store.
libcore_a_SOURCES += src/report/store/compare.c
libcore_a_SOURCES += src/report/store/compare.h
libcore_a_SOURCES += src/report/store/diff.c
libcore_a_SOURCES += src/report/store/diff.h
libcore_a_SOURCES += src/report/store/files.c
libcore_a_SOURCES += src/report/store/files.h
libcore_a_SOURCES += src/report/store/folder.c
libcore_a_SOURCES += src/report/store/folder.h
libcore_a_SOURCES += src/report/store/manifest.c
libcore_a_SOURCES += src/report/store/manifest.h
libcore_a_SOURCES += src/report/store/merge.c
libcore_a_SOURCES += src/report/store/merge.h
libcore_a_SOURCES += src/report/store/publish.c
libcore_a_SOURCES += src/report/store/secrets.c
libcore_a_SOURCES += src/report/store/secrets.h
libcore_a_SOURCES += src/report/store/signature.c
libcore_a_SOURCES += src/report/store/signature.h
