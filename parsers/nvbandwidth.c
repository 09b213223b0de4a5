#include "config.h"
#include "parsers/nvbandwidth.h"

#include "parsers/formats.h"
#include "parsers/json.h"
#include "parsers/roster.h"

gboolean cp_nvbandwidth_has_unit(const char *description)
{
    return strstr(description, "(GB/s)") || strstr(description, "(ns)");
}

/* In the words of commsperf-memcpy. The first that fits. */
static const char *direction_of(const char *test)
{
    static const char *const directions[][3] = {
        {"latency", "host", "host-latency"},
        {"latency", "", "p2p-latency"},
        {"bidirectional", "host", "bidirectional"},
        {"bidirectional", "", "p2p-bidirectional"},
        {"host_to_", "", "h2d"},
        {"_to_host", "", "d2h"},
        {"local", "", "d2d"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(directions); i++)
        if (strstr(test, directions[i][0]) && strstr(test, directions[i][1]))
            return directions[i][2];
    return "p2p";
}

/* "Read1", "Read2" or "Total", where a test has several matrices. */
static char *name_matrix(const char *description)
{
    const char *end = strstr(description, " bandwidth"), *start = end;
    while (start && start > description && g_ascii_isalnum(start[-1]))
        start--;
    return start < end && strstr(description, "(column)") ? g_strndup(start, (gsize)(end - start))
                                                          : NULL;
}

gboolean cp_nvbandwidth_add_cell(CpRun *run, const char *test, const char *description, gint64 row,
                                 gint64 column, const char *value)
{
    double figure;
    if (!cp_number_read_real(value, &figure))
        return strcmp(value, "N/A") == 0;
    CpMeasurement cell = cp_measurement_empty();
    cell.method = test;
    cell.direction = direction_of(test);
    if (strstr(description, "(ns)")) {
        cell.time_us = cp_number_tidy(figure / 1000);
    } else {
        cell.algbw_gb_s = figure;
        cell.busbw_gb_s = strcmp(cell.direction, "d2d") == 0 ? 2 * figure : figure;
    }
    g_autofree char *of_row = g_strdup_printf("%" G_GINT64_FORMAT, row);
    g_autofree char *of_column = g_strdup_printf("%" G_GINT64_FORMAT, column);
    g_autofree char *cpu = g_strconcat("cpu", of_row, NULL), *matrix = name_matrix(description);
    gboolean is_pair = strstr(description, "GPU(row)") != NULL;
    gboolean from_row = is_pair && !strstr(description, " <- ");
    cell.device = from_row ? of_row : of_column;
    cell.peer = from_row                          ? of_column
                : is_pair                         ? of_row
                : strstr(description, "CPU(row)") ? cpu
                                                  : NULL;
    cell.group = matrix;
    cp_rows_add(run->rows, &cell);
    return TRUE;
}

void cp_nvbandwidth_add_waived(CpRun *run, const char *test)
{
    CpMeasurement row = cp_measurement_empty();
    row.method = test;
    row.direction = test ? direction_of(test) : NULL;
    row.note = "waived";
    row.skipped = true;
    cp_rows_add(run->rows, &row);
}

void cp_nvbandwidth_set_cuda_version(CpRun *run, gint64 code)
{
    g_autofree char *version =
        g_strdup_printf("%d.%d", (int)(code / 1000), (int)(code % 1000 / 10));
    cp_fields_set(run->fields, "info.cuda_version", code > 0 ? version : NULL);
}

static gboolean recognise(const char *head, G_GNUC_UNUSED gsize length)
{
    const char *key = strstr(head, "\"nvbandwidth\""), *before = key;
    while (before && before > head && g_ascii_isspace(before[-1]))
        before--;
    return key && before > head && before[-1] == '{';
}

static gboolean add_matrix(CpRun *run, const char *test, const char *description,
                           const json_t *matrix)
{
    gboolean readable = description && cp_nvbandwidth_has_unit(description);
    for (gsize row = 0; readable && row < json_array_size(matrix); row++) {
        const json_t *cells = json_array_get(matrix, row);
        for (gsize column = 0; column < json_array_size(cells); column++) {
            CpJsonDigits digits;
            const char *value = cp_json_text(json_array_get(cells, column), &digits);
            readable &= value && cp_nvbandwidth_add_cell(run, test, description, (gint64)row,
                                                         (gint64)column, value);
        }
    }
    return readable;
}

static void add_test(CpRun *run, const json_t *test, CpReading *reading)
{
    const char *name = cp_json_string(test, "name"), *status = cp_json_string(test, "status");
    const json_t *matrix = json_object_get(test, "bandwidth_matrix");
    name = name ? name : "a test";
    if (g_strcmp0(status, "Waived") == 0) {
        cp_nvbandwidth_add_waived(run, name);
    } else if (g_strcmp0(status, "Passed") != 0) {
        const char *cause = cp_json_string(test, "error");
        g_autofree char *detail = g_strconcat(name, ": ", cause ? cause : status, NULL);
        cp_run_worsen(run, CP_STATUS_FAILED, detail);
    }
    if (matrix && !add_matrix(run, name, cp_json_string(test, "bandwidth_description"), matrix)) {
        cp_reading_fail(reading, 0, "%.80s has an unknown unit, or cells that are no numbers",
                        name);
        cp_reading_mark_incomplete(run);
    }
}

/* "0: NVIDIA H100 80GB HBM3 (00000001:00:00): (host)" */
static void add_device(CpRoster *roster, const char *device)
{
    const char *model = device ? cp_text_after(device, ":") : NULL;
    if (!model)
        return;
    const char *host = cp_text_after(model, "): (");
    g_autofree char *gpu = g_strchomp(g_strndup(model, strcspn(model, "(")));
    g_autofree char *name = host ? g_strndup(host, strcspn(host, ")")) : NULL;
    cp_roster_add(roster, -1, -1, name, gpu);
}

static void take_document(const json_t *document, gboolean whole, CpReading *reading)
{
    const json_t *root = json_object_get(document, "nvbandwidth");
    if (!root)
        return;
    g_autoptr(CpRun) run = cp_run_new();
    run->tool = g_strdup("nvbandwidth");
    run->benchmark = g_strdup("memcpy");
    run->backend = g_strdup("cuda");
    const json_t *tests = json_object_get(root, "testcases");
    if (whole && json_array_size(tests) > 0)
        run->status = CP_STATUS_OK;
    else
        cp_reading_mark_cut(run);
    if (cp_json_string(root, "error"))
        cp_run_worsen(run, CP_STATUS_FAILED, cp_json_string(root, "error"));
    cp_fields_set(run->fields, "info.tool_version", cp_json_string(root, "git_version"));
    cp_fields_set(run->fields, "info.driver_version", cp_json_string(root, "Driver Version"));
    cp_nvbandwidth_set_cuda_version(run, cp_json_integer(root, "CUDA Runtime Version"));

    g_autoptr(CpRoster) roster = cp_roster_new();
    const json_t *devices = json_object_get(root, "GPU Device list");
    for (gsize i = 0; i < json_array_size(devices); i++)
        add_device(roster, json_string_value(json_array_get(devices, i)));
    cp_roster_apply(roster, run);
    for (gsize i = 0; i < json_array_size(tests); i++)
        add_test(run, json_array_get(tests, i), reading);
    cp_reading_add_run(reading, run);
}

static void read_json(CpText *text, CpReading *reading)
{
    cp_json_each_document(text, reading, 3, take_document);
}

const CpFormat cp_format_nvbandwidth_json = {recognise, .read = read_json};
