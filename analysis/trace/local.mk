noinst_LIBRARIES += analysis/trace/libtrace.a
TOOL_ARCHIVES += analysis/trace/libtrace.a
analysis_trace_libtrace_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
analysis_trace_libtrace_a_SOURCES = \
	analysis/trace/hangs.c analysis/trace/hangs.h \
	analysis/trace/lateness.c analysis/trace/lateness.h \
	analysis/trace/replay.c analysis/trace/replay.h \
	analysis/trace/review.c analysis/trace/review.h
