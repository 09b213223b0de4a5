noinst_LIBRARIES += analysis/libanalysis.a
TOOL_ARCHIVES += analysis/libanalysis.a
analysis_libanalysis_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
analysis_libanalysis_a_SOURCES = \
	analysis/finding.c analysis/finding.h \
	analysis/labels.c analysis/labels.h \
	analysis/series.c analysis/series.h \
	analysis/table.c analysis/table.h
