noinst_LIBRARIES += report/libreport.a
TOOL_ARCHIVES += report/libreport.a
report_libreport_a_CPPFLAGS = $(TOOLS_CPPFLAGS) $(CAIRO_CFLAGS)
report_libreport_a_SOURCES = \
	report/chart.c report/chart.h \
	report/document.c report/document.h \
	report/draw/formats.h \
	report/figures.c report/figures.h \
	report/html/chart_json.c report/html/chart_json.h \
	report/html/page.c report/html/page.h \
	report/outcome.c report/outcome.h \
	report/output.c report/output.h \
	report/reduce.c report/reduce.h \
	report/results/facts.c \
	report/results/layout.c report/results/layout.h \
	report/results/marks.c report/results/marks.h \
	report/results/metric.c report/results/metric.h \
	report/results/naming.c report/results/naming.h \
	report/results/pairs.c \
	report/results/parameters.c report/results/parameters.h \
	report/results/peaks.c \
	report/results/plot_config.c report/results/plot_config.h \
	report/results/plot_settings.c report/results/plot_settings.h \
	report/results/report.c report/results/report.h \
	report/results/scaling.c \
	report/results/styles.c report/results/styles.h \
	report/results/summary.c report/results/summary.h \
	report/results/survey.c report/results/survey.h \
	report/results/sweeps.c \
	report/results/timelines.c \
	report/results/track.c report/results/track.h \
	report/results/views.h \
	report/ruler.c report/ruler.h

if HAVE_CAIRO
TOOL_SYSTEM_LIBS += $(CAIRO_LIBS)
report_libreport_a_SOURCES += \
	report/draw/bars.c \
	report/draw/canvas.c report/draw/canvas.h \
	report/draw/figure.c report/draw/figure.h \
	report/draw/flow.c report/draw/flow.h \
	report/draw/heat.c \
	report/draw/lines.c \
	report/draw/pdf.c \
	report/draw/picture.c \
	report/draw/plot.c report/draw/plot.h \
	report/draw/table.c
endif

# Each of these files becomes FILE.inc, a C string literal:
#     static const char script[] =
#     #include "report/html/page.js.inc"
#         ;
PAGE_ASSETS = \
	report/html/axes.js \
	report/html/bars.js \
	report/html/dom.js \
	report/html/heat.js \
	report/html/lines.js \
	report/html/page.css \
	report/html/page.js \
	report/html/table.js \
	report/results/built_in.yaml
EXTRA_DIST += $(PAGE_ASSETS)
BUILT_SOURCES += $(PAGE_ASSETS:=.inc)
CLEANFILES += $(PAGE_ASSETS:=.inc)
report/%.inc: report/%
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -to1 $< | sed 's/ /\\/g; s/.*/"&"/' >$@.tmp && mv $@.tmp $@
