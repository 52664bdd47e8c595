# Sources of src/report/format.
libcore_a_SOURCES += src/report/format/html.c
libcore_a_SOURCES += src/report/format/html.h
libcore_a_SOURCES += src/report/format/html_findings.c
libcore_a_SOURCES += src/report/format/html_first_screen.c
libcore_a_SOURCES += src/report/format/html_markup.c
libcore_a_SOURCES += src/report/format/html_plots.c
libcore_a_SOURCES += src/report/format/html_tables.c
libcore_a_SOURCES += src/report/format/junit.c
libcore_a_SOURCES += src/report/format/ladder.c
libcore_a_SOURCES += src/report/format/ladder.h
libcore_a_SOURCES += src/report/format/plot.c
libcore_a_SOURCES += src/report/format/plot.h
libcore_a_SOURCES += src/report/format/print.c
libcore_a_SOURCES += src/report/format/print.h
libcore_a_SOURCES += src/report/format/tap.c
libcore_a_SOURCES += src/report/format/text.c
include src/report/causes/local.mk

# The style and the script of every page, as strings that html.h declares.
PAGE_PARTS = src/report/format/page.css src/report/format/page.js
EXTRA_DIST += $(PAGE_PARTS)
nodist_libcore_a_SOURCES = page_parts.c
CLEANFILES += page_parts.c
page_parts.c: $(PAGE_PARTS)
	$(AM_V_GEN)files='$(PAGE_PARTS)'; $(EMBED)
