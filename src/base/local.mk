# Sources of src/base.
libcore_a_SOURCES += src/base/array.c
libcore_a_SOURCES += src/base/array.h
libcore_a_SOURCES += src/base/bitmap.h
libcore_a_SOURCES += src/base/cursor.h
libcore_a_SOURCES += src/base/error.c
libcore_a_SOURCES += src/base/error.h
libcore_a_SOURCES += src/base/random.c
libcore_a_SOURCES += src/base/random.h
libcore_a_SOURCES += src/base/serial.h
libcore_a_SOURCES += src/base/table.c
libcore_a_SOURCES += src/base/table.h
libcore_a_SOURCES += src/base/text.c
libcore_a_SOURCES += src/base/text.h
libcore_a_SOURCES += src/base/units.c
libcore_a_SOURCES += src/base/units.h
libcore_a_SOURCES += src/base/decimal.h
libcore_a_SOURCES += src/base/cold.h
