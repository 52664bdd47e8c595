# Scripts that the program prints. Each becomes a string that embedded.h declares.

EMBEDDED = src/cli/completion.sh src/cli/decode/dissector.lua
EXTRA_DIST += $(EMBEDDED)
uetdrill_SOURCES += src/cli/embedded.h
nodist_uetdrill_SOURCES = embedded.c
CLEANFILES += embedded.c

# A recipe that makes a string of each of the shell's $files.
EMBED = set -e; for file in $$files; do \
		echo "const char uetd_$$(basename $$file | tr . _)[] = {"; \
		od -An -v -tu1 '$(srcdir)'/$$file | sed 's/[0-9][0-9]*/&,/g'; \
		echo '0};'; \
	done >$@.new && mv $@.new $@

embedded.c: $(EMBEDDED)
	$(AM_V_GEN)files='$(EMBEDDED)'; $(EMBED)
