# Sources of src/ledger.
libcore_a_SOURCES += src/ledger/chart.c
libcore_a_SOURCES += src/ledger/chart.h
libcore_a_SOURCES += src/ledger/ledger.c
libcore_a_SOURCES += src/ledger/ledger.h
libcore_a_SOURCES += src/ledger/plot.c
libcore_a_SOURCES += src/ledger/plot.h
