# libuetdrill, the installed library: the codec, the fuzz adapter and the kit for testbenches.
# `make uetdrill` does not build it.

pkginclude_HEADERS = include/uetdrill/base.h include/uetdrill/codec.h include/uetdrill/fuzz.h \
	include/uetdrill/kit.h include/uetdrill/oracle.h include/uetdrill/packet.h \
	include/uetdrill/wire.h

# The kit's SystemVerilog goes with the headers.
svdir = $(pkgincludedir)/sv
dist_sv_DATA = sv/uetdrill_pkg.sv sv/uetdrill_axis_driver.sv sv/uetdrill_axis_monitor.sv \
	sv/uetdrill_cosim.sv
EXTRA_DIST += pyproject.toml setup.py

# Only one file is compiled again. The linker takes the rest from libcore.a, starting from a symbol
# of each part. libtool puts the archive after the libraries, so those are named once more.
LIBRARY_ROOTS = -u,uetd_mutate,-u,uetd_checker_new,-u,uetd_peer_new,-u,uetd_setup_decode
lib_LTLIBRARIES = libuetdrill.la
libuetdrill_la_SOURCES = src/mutate/target.c
libuetdrill_la_CFLAGS = $(AM_CFLAGS) $(WARNINGS)
libuetdrill_la_LDFLAGS = -version-info 1:0:1 -export-symbols $(srcdir)/lib/libuetdrill.sym \
	-Wl,$(LIBRARY_ROOTS),libcore.a,-lisal,-lcrypto,-ljansson,-lz,-lzstd,-lm$(ICONV_LINK)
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
