noinst_LIBRARIES += analysis/profile/libprofile.a
TOOL_ARCHIVES += analysis/profile/libprofile.a
analysis_profile_libprofile_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
analysis_profile_libprofile_a_SOURCES = \
	analysis/profile/amounts.c analysis/profile/amounts.h \
	analysis/profile/iteration.c analysis/profile/iteration.h \
	analysis/profile/period.c analysis/profile/period.h \
	analysis/profile/rhythm.c analysis/profile/rhythm.h \
	analysis/profile/summary.c analysis/profile/summary.h \
	analysis/profile/tables.c analysis/profile/tables.h \
	analysis/profile/traffic.c analysis/profile/traffic.h \
	analysis/profile/verdict.c analysis/profile/verdict.h \
	analysis/profile/warnings.c
