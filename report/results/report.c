#include "config.h"
#include "report/results/report.h"

#include "report/results/summary.h"
#include "report/results/views.h"

const CpView cp_views[] = {
    {"sweeps", cp_view_sweeps}, {"pairs", cp_view_pairs},     {"scaling", cp_view_scaling},
    {"soak", cp_view_soak},     {"history", cp_view_history}, {0},
};

/* Returns whether it drew a chart. */
static gboolean add_benchmark(CpDocument *document, const CpSurvey *survey,
                              const CpBenchmark *benchmark)
{
    CpSection *section = cp_document_add_section(document, benchmark->name);
    g_autoptr(GPtrArray) recipes = cp_plot_config_recipes(survey->request->config, benchmark->name);
    for (guint i = 0; i < recipes->len; i++) {
        const CpRecipe *recipe = recipes->pdata[i];
        if (recipe->view)
            recipe->view->add_charts(section, survey, benchmark);
        else
            cp_view_recipe(section, survey, benchmark, recipe);
    }
    if (recipes->len == 0)
        cp_section_add_text(section, "The plot configuration has no chart for this benchmark.");
    return cp_section_count_charts(section) > 0;
}

static void add_sections(CpDocument *document, CpReportRequest request, gboolean with_summary)
{
    g_autoptr(CpPlotConfig) automatic =
        request.config ? NULL : cp_plot_config_new(NULL, NULL, NULL);
    request.config = request.config ? request.config : automatic;
    g_autoptr(CpSurvey) survey = cp_survey_new(&request);
    CpSection *rest = with_summary ? cp_summary_add(document, survey) : NULL;

    gboolean has_chart = FALSE;
    for (guint i = 0; i < survey->benchmarks->len; i++) {
        const CpBenchmark *benchmark = survey->benchmarks->pdata[i];
        if (benchmark->series->len > 0)
            has_chart |= add_benchmark(document, survey, benchmark);
    }
    if (!with_summary)
        return;
    cp_document_move_to_end(document, rest);
    if (!has_chart)
        cp_document_add_verdict(document, CP_SEVERITY_FAILURE, "There is no chart: %s.",
                                survey->series->len > 0 ? "the chosen ones match none of the runs"
                                                        : "nothing was measured");
}

void cp_report_add_results(CpDocument *document, const CpReportRequest *request)
{
    add_sections(document, *request, TRUE);
}

void cp_report_add_charts(CpDocument *document, const CpReportRequest *request)
{
    add_sections(document, *request, FALSE);
}
