noinst_LIBRARIES += report/profile/libprofile.a
TOOL_ARCHIVES += report/profile/libprofile.a
report_profile_libprofile_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
report_profile_libprofile_a_SOURCES = \
	report/profile/chrome.c \
	report/profile/csv.c \
	report/profile/curves.c \
	report/profile/filters.c report/profile/filters.h \
	report/profile/lanes.h \
	report/profile/profile.h \
	report/profile/samples.c \
	report/profile/sections.c \
	report/profile/spans.c

PAGE_ASSETS += \
	report/profile/flame.js \
	report/profile/model.js \
	report/profile/painters.js \
	report/profile/timeline.css \
	report/profile/timeline.js
