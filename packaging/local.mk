# What an installation has beside its programs: man pages, completion, a module file and the manual.
EXTRA_DIST += debian packaging/completion.bash packaging/manpages packaging/modulefile.in
dist_doc_DATA = README.md CHANGELOG.md LICENSE
nobase_doc_DATA = report/results/built_in.yaml

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
modulefilesdir = $(datadir)/modulefiles/commsperf
dist_zshcompletion_DATA = packaging/_commsperf

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)' '$(DESTDIR)$(modulefilesdir)' \
		'$(DESTDIR)$(docdir)/docs/images'
	for program in bin/commsperf*; do \
		$(INSTALL_DATA) $(srcdir)/packaging/completion.bash \
			'$(DESTDIR)$(bashcompletiondir)'/$${program#bin/} || exit; \
	done
	sed -e 's|@bindir[@]|$(bindir)|' -e 's|@mandir[@]|$(mandir)|' -e 's|@datadir[@]|$(datadir)|' \
		-e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/packaging/modulefile.in >'$(DESTDIR)$(modulefilesdir)/$(VERSION)'
	$(INSTALL_DATA) $(srcdir)/docs/*.md '$(DESTDIR)$(docdir)/docs'
	test ! -d $(srcdir)/docs/images || $(INSTALL_DATA) $(srcdir)/docs/images/* '$(DESTDIR)$(docdir)/docs/images'
if HAVE_HELP2MAN
	$(srcdir)/packaging/manpages bin '$(DESTDIR)$(mandir)/man1' $(VERSION)
endif

uninstall-local:
	rm -f '$(DESTDIR)$(modulefilesdir)/$(VERSION)'
	rm -rf '$(DESTDIR)$(docdir)/docs'
	for file in bin/commsperf*; do rm -f '$(DESTDIR)$(bashcompletiondir)'/$${file#bin/}; done
	grep -lsZ '^\.TH .* "commsperf $(VERSION)"' '$(DESTDIR)$(mandir)/man1'/commsperf*.1 | xargs -0 rm -f
