# scripts/fuzz builds these. FUZZ_ARCHIVES has the readers that the commsperf command does not link.
EXTRA_DIST += tests/fuzz
tests/fuzz/%: tests/fuzz/%.c $(FUZZ_ARCHIVES) $(TOOL_INPUTS)
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(CC) $(DEFS) -I. $(TOOLS_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $< \
		$(FUZZ_ARCHIVES) $(TOOL_LINK)
