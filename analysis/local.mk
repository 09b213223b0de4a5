noinst_LIBRARIES += analysis/libanalysis.a
TOOL_ARCHIVES += analysis/libanalysis.a
analysis_libanalysis_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
analysis_libanalysis_a_SOURCES = \
	analysis/check/check.c analysis/check/check.h \
	analysis/check/expectation.c analysis/check/expectation.h \
	analysis/check/hardware.c analysis/check/hardware.h \
	analysis/check/hosts.c analysis/check/hosts.h \
	analysis/check/judgement.c analysis/check/judgement.h \
	analysis/finding.c analysis/finding.h \
	analysis/labels.c analysis/labels.h \
	analysis/outcome.c analysis/outcome.h \
	analysis/runs.c analysis/runs.h \
	analysis/series.c analysis/series.h \
	analysis/student.c analysis/student.h \
	analysis/table.c analysis/table.h
