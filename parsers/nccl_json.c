/* What nccl-tests writes with -J, and the JSON Lines of rccl-tests. */
#include "config.h"

#include "parsers/formats.h"
#include "parsers/json.h"
#include "parsers/nccl.h"
#include "parsers/roster.h"
#include "results/cells.h"

typedef const char *const Keys[][2]; /* theirs, and our column; ends with NULL */

static gboolean fill(CpMeasurement *row, const json_t *object, const char *const (*keys)[2])
{
    for (; (*keys)[0]; keys++) {
        CpJsonDigits digits;
        const json_t *value = json_object_get(object, (*keys)[0]);
        const char *text = cp_json_text(value, &digits);
        const CpColumn *column = cp_cells_row_column((*keys)[1]);
        if (!text || g_str_equal(text, "nan") || g_str_equal(text, "N/A"))
            continue;
        if ((column->type == CP_COLUMN_TEXT && !json_is_string(value)) ||
            !cp_cells_set(column, row, cp_text_skip_blanks(text)))
            return FALSE;
    }
    return TRUE;
}

static Keys preamble = {{"size", "size_bytes"}, {"count", "count"}, {"type", "dtype"},
                        {"redop", "op"},        {"root", "root"},   {0}};

static gboolean add_result(CpRun *run, const json_t *result)
{
    static Keys figures = {{"time", "time_us"},      {"cpu_time", "cpu_time_us"},
                           {"alg_bw", "algbw_gb_s"}, {"bus_bw", "busbw_gb_s"},
                           {"nwrong", "wrong"},      {0}};
    static Keys iterations = {{"max_us", "time_max_us"}, {"p99_us", "time_p99_us"}, {0}};
    static const char *const halves[][3] = {
        {"out_of_place", "out_of_place_per_iter", "out-of-place"},
        {"in_place", "in_place_per_iter", "in-place"}};
    gboolean added = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(halves); i++) {
        const json_t *half = json_object_get(result, halves[i][0]);
        if (!json_is_object(half))
            continue;
        CpMeasurement row = cp_measurement_empty();
        row.placement = halves[i][2];
        if (!fill(&row, result, preamble) || !fill(&row, half, figures) ||
            !fill(&row, json_object_get(result, halves[i][1]), iterations))
            return FALSE;
        cp_nccl_add_row(run, &row);
        added = TRUE;
    }
    return added;
}

static void take_config(CpRun *run, const json_t *config)
{
    static Keys settings = {{"warmup_iters", "warmup_iters"},
                            {"iterations", "iters"},
                            {"aggregated_iterations", "agg_iters"},
                            {"validation", "check"},
                            {"graph", "cudagraph"},
                            {0}};
    for (gsize i = 0; settings[i][0]; i++) {
        CpJsonDigits digits;
        cp_nccl_set_setting(run, settings[i][1],
                            cp_json_text(json_object_get(config, settings[i][0]), &digits));
    }
    g_autoptr(CpRoster) roster = cp_roster_new();
    const json_t *devices = json_object_get(config, "devices");
    for (gsize i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        cp_roster_add(roster, cp_json_integer(device, "rank"), cp_json_integer(device, "group"),
                      cp_json_string(device, "hostname"), cp_json_string(device, "device_info"));
    }
    cp_roster_apply(roster, run);
}

static gboolean says_false(const json_t *document, const char *key)
{
    const json_t *okay = json_object_get(json_object_get(document, key), "okay");
    return json_is_false(okay) || g_strcmp0(json_string_value(okay), "false") == 0;
}

static void take_verdict(CpRun *run, const json_t *document)
{
    if (!json_object_get(document, "out_of_bounds"))
        cp_reading_mark_cut(run);
    if (says_false(document, "out_of_bounds"))
        cp_run_worsen(run, CP_STATUS_WRONG, "wrong values");
    if (says_false(document, "average_bus_bandwidth") ||
        says_false(document, "average_bus_bandwidith"))
        cp_run_worsen(run, CP_STATUS_FAILED, "the average bus bandwidth missed its floor");
    const json_t *errors = json_object_get(document, "errors");
    for (gsize i = 0; i < json_array_size(errors); i++)
        if (json_string_length(json_array_get(errors, i)) > 0)
            cp_run_worsen(run, CP_STATUS_FAILED, json_string_value(json_array_get(errors, i)));
}

/* `env` is never read: it is the whole environment, secrets included. */
static void take_document(const json_t *document, gboolean whole, CpReading *reading)
{
    g_autoptr(CpRun) run = cp_run_new();
    run->status = CP_STATUS_OK;
    const char *our_backend = cp_json_string(document, "commsperf_backend");
    run->tool = g_strdup(our_backend ? "commsperf" : "nccl-tests");
    run->backend = g_strdup(our_backend ? our_backend : "nccl");
    cp_cells_set_run(run, "launch", cp_json_string(document, "commsperf_launch"));
    const char *program = json_string_value(json_array_get(json_object_get(document, "args"), 0));
    if (program)
        cp_nccl_set_benchmark(run, program);
    if (!cp_cells_set_run(run, "started", cp_json_string(document, "start_time")))
        cp_reading_note(reading, 0, "start_time is left out, as it is not an ISO 8601 time");
    cp_nccl_set_version(run, cp_json_integer(document, "nccl_version"));
    take_config(run, json_object_get(document, "config"));
    const json_t *results = json_object_get(document, "results");
    for (gsize i = 0; i < json_array_size(results); i++) {
        if (add_result(run, json_array_get(results, i)))
            continue;
        cp_reading_fail(reading, 0, "result %zu is left out, as its figures are no numbers", i + 1);
        cp_reading_mark_incomplete(run);
    }
    if (our_backend && json_array_size(results) == 0) /* no size fitted in memory */
        run->status = CP_STATUS_SKIPPED;
    take_verdict(run, document);
    if (!whole)
        cp_reading_mark_cut(run);
    cp_reading_add_run(reading, run);
}

static gboolean recognise_nccl(const char *head, G_GNUC_UNUSED gsize length)
{
    return head[strspn(head, " \t\r\n")] == '{' &&
           ((strstr(head, "\"start_time\"") && strstr(head, "\"args\"")) ||
            (strstr(head, "\"nccl_version\"") && strstr(head, "\"config\"")));
}

static void read_nccl(CpText *text, CpReading *reading)
{
    cp_json_each_document(text, reading, 2, take_document);
}

const CpFormat cp_format_nccl_json = {recognise_nccl, .read = read_nccl};

static gboolean recognise_rccl(const char *head, G_GNUC_UNUSED gsize length)
{
    return cp_json_first_line_has(head, "inPlace") && cp_json_first_line_has(head, "busBw");
}

/* The file has no marks between runs. Another collective or scale starts one, as does a return to
 * the first row's size and type. */
static gboolean same_keys(const json_t *a, const json_t *b, const char *const *keys)
{
    for (; *keys; keys++) {
        json_t *left = json_object_get(a, *keys), *right = json_object_get(b, *keys);
        if (left != right && !json_equal(left, right))
            return FALSE;
    }
    return TRUE;
}

static CpRun *begin_rccl_run(const json_t *line)
{
    CpRun *run = cp_run_new();
    run->status = CP_STATUS_OK;
    cp_nccl_become_rccl(run);
    if (cp_json_string(line, "name")) {
        g_autofree char *name = g_ascii_strdown(cp_json_string(line, "name"), -1);
        cp_nccl_set_benchmark(run, name);
    }
    CpJsonDigits digits;
    cp_cells_set_run(run, "nodes", cp_json_text(json_object_get(line, "nodes"), &digits));
    cp_cells_set_run(run, "ranks", cp_json_text(json_object_get(line, "ranks"), &digits));
    return run;
}

static void read_rccl(CpText *text, CpReading *reading)
{
    static Keys figures = {{"time", "time_us"}, {"algBw", "algbw_gb_s"}, {"busBw", "busbw_gb_s"},
                           {"wrong", "wrong"},  {"#wrong", "wrong"},     {0}};
    static const char *const of_run[] = {"name", "nodes", "ranks", NULL};
    static const char *const of_row[] = {"size", "type", "redop", "inPlace", NULL};
    g_autoptr(CpRun) run = NULL;
    g_autoptr(json_t) first = NULL;
    for (gboolean moved_on = FALSE;;) {
        g_autoptr(json_t) line = cp_json_next_line(text, reading, run);
        gboolean restarts = run && line && moved_on && same_keys(first, line, of_row);
        if (run && (!line || restarts || !same_keys(first, line, of_run))) {
            cp_reading_add_run(reading, run);
            g_clear_pointer(&run, cp_run_unref);
        }
        if (!line)
            return;
        if (!run) {
            run = begin_rccl_run(line);
            json_decref(first);
            first = json_incref(line);
        }
        moved_on = !same_keys(first, line, (const char *const[]){"size", "type", NULL});
        CpMeasurement row = cp_measurement_empty();
        const json_t *in_place = json_object_get(line, "inPlace");
        row.placement = cp_json_integer(line, "inPlace") ? "in-place" : "out-of-place";
        if (in_place && fill(&row, line, preamble) && fill(&row, line, figures)) {
            cp_nccl_add_row(run, &row);
        } else {
            cp_reading_fail(reading, text->line, "left out, as it is not a row of rccl-tests");
            cp_reading_mark_incomplete(run);
        }
    }
}

const CpFormat cp_format_rccl_json = {recognise_rccl, .read = read_rccl};
