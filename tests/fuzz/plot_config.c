/* A plot configuration, and the report that it makes of a few runs. */
#include "config.h"

#include "report/output.h"
#include "report/results/report.h"
#include "tests/fuzz/fuzz.h"

static CpRun *sample_run(gint64 nodes, const char *algorithm)
{
    CpRun *run = cp_run_new();
    run->benchmark = g_strdup("allreduce");
    run->status = CP_STATUS_OK;
    run->nodes = nodes;
    run->ranks = 8 * nodes;
    cp_fields_set(run->fields, "env.NCCL_ALGO", algorithm);
    for (int i = 0; i < 6; i++) {
        CpMeasurement row = cp_measurement_empty();
        row.placement = i % 2 ? "in-place" : "out-of-place";
        row.size_bytes = 1024 << i / 2;
        row.time_us = 10 + i;
        row.algbw_gb_s = row.busbw_gb_s = 100 + i;
        cp_rows_add(run->rows, &row);
    }
    return run;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CpYaml) own = cp_yaml_parse(size ? (const char *)data : "", size, "fuzz", NULL);
    g_autoptr(CpPlotConfig) config = own ? cp_plot_config_new(own, NULL, NULL) : NULL;
    if (!config)
        return 0;
    g_autoptr(CpResults) results = cp_results_new();
    g_ptr_array_add(results->runs, sample_run(1, NULL));
    g_ptr_array_add(results->runs, sample_run(1, "Ring"));
    g_ptr_array_add(results->runs, sample_run(2, NULL));
    g_autoptr(CpDocument) document = cp_document_new("fuzz");
    cp_report_add_results(document, &(CpReportRequest){results, .config = config});
    g_assert_true(cp_output_write(document, &CP_OUTPUT_DEFAULTS, "html:/dev/null", NULL));
    return 0;
}
