noinst_LIBRARIES += analysis/libanalysis.a
TOOL_ARCHIVES += analysis/libanalysis.a
analysis_libanalysis_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
analysis_libanalysis_a_SOURCES = \
	analysis/change.c analysis/change.h \
	analysis/check/check.c analysis/check/check.h \
	analysis/check/expectation.c analysis/check/expectation.h \
	analysis/check/hardware.c analysis/check/hardware.h \
	analysis/check/hosts.c analysis/check/hosts.h \
	analysis/check/judgement.c analysis/check/judgement.h \
	analysis/compare/compare.c analysis/compare/compare.h \
	analysis/compare/differences.c analysis/compare/differences.h \
	analysis/compare/endings.c analysis/compare/endings.h \
	analysis/compare/match.c analysis/compare/match.h \
	analysis/compare/verdicts.c analysis/compare/verdicts.h \
	analysis/finding.c analysis/finding.h \
	analysis/hostset.c analysis/hostset.h \
	analysis/labels.c analysis/labels.h \
	analysis/launches.c analysis/launches.h \
	analysis/outcome.c analysis/outcome.h \
	analysis/runs.c analysis/runs.h \
	analysis/series.c analysis/series.h \
	analysis/shift.c analysis/shift.h \
	analysis/sizes.c analysis/sizes.h \
	analysis/student.c analysis/student.h \
	analysis/table.c analysis/table.h \
	analysis/tune/case.c analysis/tune/case.h \
	analysis/tune/library.h \
	analysis/tune/nccl.c \
	analysis/tune/open_mpi.c \
	analysis/tune/rules.c analysis/tune/rules.h \
	analysis/tune/trial.c analysis/tune/trial.h \
	analysis/tune/tune.c analysis/tune/tune.h
