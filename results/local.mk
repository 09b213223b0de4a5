noinst_LIBRARIES += results/libresults.a
TOOL_ARCHIVES += results/libresults.a
results_libresults_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
results_libresults_a_SOURCES = \
	results/fields.c results/fields.h \
	results/node.c results/node.h \
	results/outfile.c results/outfile.h \
	results/rows.c results/rows.h \
	results/run.c results/run.h \
	results/set.c results/set.h \
	results/sink.h
