TOOL_ARCHIVES += trace/libsetup.a
EXTRA_DIST += recording/chrome.h recording/clocks.h recording/recording.h
