/* The CSV of nvcomms-perf: a line for each run and size, with both placements. */
#include "config.h"

#include "parsers/csv.h"
#include "parsers/formats.h"
#include "parsers/nccl.h"
#include "parsers/nvcomms.h"
#include "results/cells.h"

static const char result_prefix[] = "test_result.";
static const char *const placements[][2] = {{"out_of_place.", "out-of-place"},
                                            {"in_place.", "in-place"}};

typedef struct {
    const CpColumn *column; /* NULL unless it is one of a result */
    guint placements;       /* a bit for each that it belongs to */
} Heading;

static gboolean is_header(const char *const *names)
{
    return g_strv_contains(names, "test_result.size");
}

static gboolean recognise(const char *head, G_GNUC_UNUSED gsize length)
{
    return strcasestr(head, "test_result.size") && cp_csv_recognise(head, is_header);
}

static Heading find_heading(const char *name)
{
    static const char *const columns[][2] = {
        {"size", "size_bytes"},   {"count", "count"},       {"type", "dtype"},
        {"redop", "op"},          {"root", "root"},         {"time", "time_us"},
        {"alg_bw", "algbw_gb_s"}, {"bus_bw", "busbw_gb_s"}, {"time_max", "slowest_time_us"},
        {"nwrong", "wrong"},
    };
    Heading heading = {.placements = 3};
    if (!g_str_has_prefix(name, result_prefix))
        return heading;
    name += strlen(result_prefix);
    for (guint i = 0; i < G_N_ELEMENTS(placements); i++) {
        if (g_str_has_prefix(name, placements[i][0])) {
            name += strlen(placements[i][0]);
            heading.placements = 1U << i;
        }
    }
    for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
        if (g_str_equal(name, columns[i][0]))
            heading.column = cp_cells_row_column(columns[i][1]);
    return heading;
}

static void take_config(CpRun *run, const char *name, const char *value)
{
    static const char *const modes[][2] = {{"disabled", "0"},
                                           {"LOCAL_REGISTER_ALL", "1"},
                                           {"SYMMETRIC_REGISTER_ALL", "2"},
                                           {"false", "0"},
                                           {"true", "1"}};
    for (gsize i = 0; i < G_N_ELEMENTS(modes); i++)
        value = g_ascii_strcasecmp(value, modes[i][0]) == 0 ? modes[i][1] : value;
    /* The command, which comes first, is the better witness: see cp_nvcomms_set. */
    g_autofree char *parameter = g_strconcat("param.", name, NULL);
    if (!cp_fields_get(run->fields, parameter))
        cp_nccl_set_setting(run, name, value);
}

static void describe_run(const CpCsv *csv, CpRun *run)
{
    run->status = CP_STATUS_OK; /* it refuses logs without their footer */
    run->tool = g_strdup("nccl-tests");
    run->backend = g_strdup("nccl");
    for (guint i = 0; i < csv->names->len; i++) {
        const char *name = csv->names->pdata[i], *value = csv->cells->pdata[i];
        const char *dot = strchr(name, '.');
        if (!value || !*value)
            continue;
        if (g_str_has_prefix(name, "test_env_vars.")) {
            cp_nvcomms_set_variable(run, strchr(csv->titles->pdata[i], '.') + 1, value);
        } else if (g_str_has_prefix(name, "test_config.")) {
            take_config(run, dot + 1, value);
        } else {
            cp_nvcomms_set(run,
                           g_str_equal(name, "name") ? "test_name"
                           : dot                     ? dot + 1
                                                     : name,
                           value);
        }
    }
}

static CpRun *find_run(CpCsv *csv, const Heading *headings, CpReading *reading)
{
    CpDigest key = {csv->headers, 0};
    for (guint i = 0; i < csv->names->len; i++) {
        const char *cell = csv->cells->pdata[i];
        if (!g_str_has_prefix(csv->names->pdata[i], result_prefix))
            cp_digest_text(&key, cell ? cell : "");
        else if (headings[i].column && headings[i].column->type != CP_COLUMN_TEXT)
            cp_csv_learn_decimal_mark(csv, i);
    }
    gboolean fresh;
    CpRun *run = cp_reading_part(reading, key, &fresh);
    if (fresh)
        describe_run(csv, run);
    return run;
}

static gboolean add_rows(CpCsv *csv, const Heading *headings, CpRun *run)
{
    for (guint p = 0; p < G_N_ELEMENTS(placements); p++) {
        CpMeasurement row = cp_measurement_empty();
        row.placement = placements[p][1];
        for (guint i = 0; i < csv->names->len; i++)
            if (headings[i].column && headings[i].placements >> p & 1 &&
                !cp_csv_get(csv, i, headings[i].column, &row))
                return FALSE;
        if (!isnan(row.time_us) || !isnan(row.algbw_gb_s) || !isnan(row.busbw_gb_s))
            cp_nccl_add_row(run, &row);
    }
    return TRUE;
}

static void read_csv(CpText *text, CpReading *reading)
{
    g_autoptr(CpCsv) csv = cp_csv_new(text, reading, is_header);
    g_autofree Heading *headings = NULL;
    CpRun *run = NULL;
    for (guint headers = 0; cp_csv_next(csv, run); headers = csv->headers) {
        if (!headings || headers != csv->headers) {
            g_free(headings);
            headings = g_new0(Heading, csv->names->len);
            for (guint i = 0; i < csv->names->len; i++)
                headings[i] = find_heading(csv->names->pdata[i]);
        }
        guint size;
        if (!g_ptr_array_find_with_equal_func(csv->names, "test_result.size", g_str_equal, &size) ||
            !csv->cells->pdata[size]) {
            cp_reading_fail(reading, csv->line, "left out, as it has no size");
            cp_reading_mark_incomplete(run);
            continue;
        }
        run = find_run(csv, headings, reading);
        if (!add_rows(csv, headings, run))
            cp_reading_mark_incomplete(run);
    }
}

const CpFormat cp_format_nvcomms_csv = {recognise, .read = read_csv};
