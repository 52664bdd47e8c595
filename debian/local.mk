# Listed one by one, since dpkg-buildpackage leaves its work in this folder.
EXTRA_DIST += debian/changelog debian/control debian/copyright debian/rules debian/source/format \
	debian/libuetdrill-dev.install debian/libuetdrill0.install \
	debian/uetdrill-agent-fi.install debian/uetdrill.install
