noinst_LIBRARIES += results/libresults.a
TOOL_ARCHIVES += results/libresults.a
results_libresults_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
results_libresults_a_SOURCES = \
	results/backlog.c results/backlog.h \
	results/cells.c results/cells.h \
	results/digest.h \
	results/fields.c results/fields.h \
	results/identity.c results/identity.h \
	results/index.c results/index.h \
	results/intern.c \
	results/node.c results/node.h \
	results/number.c results/number.h \
	results/outfile.c results/outfile.h \
	results/records.c results/records.h \
	results/rows.c results/rows.h \
	results/run.c results/run.h \
	results/set.c results/set.h \
	results/sink.h \
	results/spool.c results/spool.h \
	results/writer.c results/writer.h
