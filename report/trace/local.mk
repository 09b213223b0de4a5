noinst_LIBRARIES += report/trace/libtrace.a
report_trace_libtrace_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
report_trace_libtrace_a_SOURCES = report/trace/sections.c report/trace/sections.h
TOOL_ARCHIVES += report/trace/libtrace.a
