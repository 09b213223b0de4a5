noinst_LIBRARIES += recording/librecording.a
TOOL_ARCHIVES += recording/librecording.a
recording_librecording_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
recording_librecording_a_SOURCES = \
	recording/census.c recording/census.h \
	recording/chrome.c recording/chrome.h \
	recording/clocks.c recording/clocks.h \
	recording/format.c recording/format.h \
	recording/format_comma.c \
	recording/format_commsperf.c \
	recording/format_inspector.c \
	recording/join.c recording/join.h \
	recording/recording.c recording/recording.h \
	recording/registry.c recording/registry.h \
	recording/tally.c recording/tally.h
