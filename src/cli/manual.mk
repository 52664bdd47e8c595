# The man pages and bash completion. The program prints them from its table of commands, so they are
# written while installing.

bashcompletiondir = $(datadir)/bash-completion/completions
COMMAND_NAMES = sed -n 's/^COMMAND(\(.*\))$$/\1/p' $(srcdir)/src/cli/commands.def

install-data-local: install-command-help
uninstall-local: uninstall-command-help
.PHONY: install-command-help uninstall-command-help

install-command-help: uetdrill$(EXEEXT)
if !CROSS_COMPILING
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1' '$(DESTDIR)$(bashcompletiondir)'
	for name in '' $$($(COMMAND_NAMES)); do \
		page='$(DESTDIR)$(mandir)/man1'/uetdrill$${name:+-$$name}.1; \
		./uetdrill$(EXEEXT) help --man $$name >"$$page" && chmod 644 "$$page" || exit 1; \
	done
	./uetdrill$(EXEEXT) help --bash-completion >'$(DESTDIR)$(bashcompletiondir)/uetdrill'
	chmod 644 '$(DESTDIR)$(bashcompletiondir)/uetdrill'
endif

uninstall-command-help:
	for name in '' $$($(COMMAND_NAMES)); do \
		rm -f '$(DESTDIR)$(mandir)/man1'/uetdrill$${name:+-$$name}.1; \
	done
	rm -f '$(DESTDIR)$(bashcompletiondir)/uetdrill'
