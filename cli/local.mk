bin_PROGRAMS += bin/commsperf
bin_commsperf_CPPFLAGS = $(TOOLS_CPPFLAGS)
bin_commsperf_LDADD = $(TOOL_LINK)
bin_commsperf_DEPENDENCIES = $(TOOL_INPUTS)
bin_commsperf_SOURCES = \
	cli/browser.c cli/browser.h \
	cli/check.c \
	cli/command.c cli/command.h \
	cli/compare.c \
	cli/convert.c \
	cli/diagnose.c \
	cli/doctor.c \
	cli/gen.c \
	cli/inputs.c cli/inputs.h \
	cli/job_flags.c cli/job_flags.h \
	cli/like.c cli/like.h \
	cli/list.c \
	cli/main.c \
	cli/outcome.c cli/outcome.h \
	cli/record.c \
	cli/recordings.c cli/recordings.h \
	cli/replay.c \
	cli/report.c \
	cli/results.c cli/results.h \
	cli/run.c \
	cli/stat.c \
	cli/submit.c cli/submit.h \
	cli/summary.c cli/summary.h \
	cli/trace.c \
	cli/tune.c \
	cli/upload.c
