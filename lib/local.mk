# libuetdrill, the installed library: the codec, the oracle and the fuzz adapter. `make uetdrill`
# does not build it.

pkginclude_HEADERS = include/uetdrill/base.h include/uetdrill/codec.h include/uetdrill/fuzz.h \
	include/uetdrill/oracle.h include/uetdrill/packet.h include/uetdrill/wire.h

# Only two files are compiled again. The linker takes the rest from libcore.a, as far as it is
# needed: parts of base, codec, rules and oracle, and the mutator. libtool puts it after the
# libraries, so those are named once more.
lib_LTLIBRARIES = libuetdrill.la
libuetdrill_la_SOURCES = src/oracle/checker.c src/mutate/target.c
libuetdrill_la_CFLAGS = $(AM_CFLAGS) $(WARNINGS)
libuetdrill_la_LDFLAGS = -version-info 0:0:0 -export-symbols $(srcdir)/lib/libuetdrill.sym \
	-Wl,--undefined=uetd_mutate,libcore.a,-lisal,-lcrypto,-lm
libuetdrill_la_LIBADD = $(LIBRARY_DEPS_LIBS)
EXTRA_libuetdrill_la_DEPENDENCIES = libcore.a lib/libuetdrill.sym
EXTRA_DIST += lib/libuetdrill.sym lib/uetdrill.pc.in

pkgconfigdir = $(libdir)/pkgconfig
install-data-local: install-pkgconfig
uninstall-local: uninstall-pkgconfig
.PHONY: install-pkgconfig uninstall-pkgconfig

# Written while installing, since `make install prefix=...` may move it.
install-pkgconfig:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	sed -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
		-e 's|@version[@]|$(PACKAGE_VERSION)|' $(srcdir)/lib/uetdrill.pc.in \
		>'$(DESTDIR)$(pkgconfigdir)/uetdrill.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/uetdrill.pc'

uninstall-pkgconfig:
	rm -f '$(DESTDIR)$(pkgconfigdir)/uetdrill.pc'
