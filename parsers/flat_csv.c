/* Our own records as CSV. */
#include "config.h"

#include "parsers/csv.h"
#include "parsers/flat.h"
#include "parsers/formats.h"
#include "results/cells.h"

static const char *const figures[] = {"size_bytes", "time_us", "algbw_gb_s", "busbw_gb_s", NULL};

typedef struct {
    const CpColumn *of_row, *of_run;
    char *field;
    gboolean is_status, is_reported;
} Heading;

static gboolean is_header(const char *const *names)
{
    int known = 0, measured = 0;
    for (; *names; names++) {
        known += cp_cells_row_column(*names) || cp_cells_run_column(*names);
        measured += g_strv_contains(figures, *names);
    }
    return known >= 2 && measured >= 1;
}

static gboolean recognise_csv(const char *head, G_GNUC_UNUSED gsize length)
{
    return *head != '{' && cp_csv_recognise(head, is_header);
}

static void clear_heading(gpointer heading)
{
    g_free(((Heading *)heading)->field);
}

static void read_headings(const CpCsv *csv, GArray *headings, CpReading *reading)
{
    g_array_set_size(headings, 0);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < csv->names->len; i++) {
        const char *name = csv->names->pdata[i], *title = csv->titles->pdata[i];
        Heading heading = {cp_cells_row_column(name), cp_cells_run_column(name),
                           .is_status = g_str_equal(name, "status")};
        if (cp_cells_is_field(name)) /* only the kind of a field has no letter case */
            heading.field =
                g_strdup_printf("%.*s%s", (int)strcspn(name, "."), name, strchr(title, '.'));
        if (!heading.field && *name && !g_hash_table_add(seen, (char *)name)) {
            cp_reading_fail(reading, 0, "the second column named %.40s is left out", title);
            heading = (Heading){.is_reported = TRUE};
        }
        g_array_append_val(headings, heading);
    }
}

static CpRun *find_csv_run(CpCsv *csv, const GArray *headings, CpReading *reading)
{
    CpDigest key = {csv->headers, 0};
    for (guint i = 0; i < headings->len; i++) {
        const Heading *heading = &g_array_index(headings, Heading, i);
        if (csv->cells->pdata[i] && (heading->of_run || heading->field)) {
            cp_digest_word(&key, i);
            cp_digest_text(&key, csv->cells->pdata[i]);
        }
        if (heading->of_row && heading->of_row->type != CP_COLUMN_TEXT)
            cp_csv_learn_decimal_mark(csv, i);
    }
    gboolean fresh;
    CpRun *run = cp_reading_part(reading, key, &fresh);
    for (guint i = 0; fresh && i < headings->len; i++) {
        const Heading *heading = &g_array_index(headings, Heading, i);
        if (heading->of_run && heading->of_run->type != CP_COLUMN_TEXT)
            cp_csv_get(csv, i, heading->of_run, run);
        else if (csv->cells->pdata[i] && (heading->of_run || heading->field))
            cp_flat_set_run_cell(run, heading->field ? heading->field : heading->of_run->name,
                                 csv->cells->pdata[i], reading, csv->line);
    }
    return run;
}

static void take_csv_row(CpCsv *csv, GArray *headings, CpRun *run, CpReading *reading)
{
    CpMeasurement row = cp_measurement_empty();
    const char *status = NULL;
    for (guint i = 0; i < headings->len; i++) {
        Heading *heading = &g_array_index(headings, Heading, i);
        const char *cell = csv->cells->pdata[i], *title = csv->titles->pdata[i];
        if (heading->is_status) {
            status = cell ? cell : "";
        } else if (cell && heading->of_row && !cp_csv_get(csv, i, heading->of_row, &row)) {
            cp_reading_mark_incomplete(run);
            return;
        } else if (cell && !heading->of_row && !heading->of_run && !heading->field && *title &&
                   !heading->is_reported) {
            heading->is_reported = TRUE;
            cp_reading_note(reading, csv->line, "the unknown column '%.40s' is left out", title);
        }
    }
    cp_flat_add_record(run, &row, status, reading, csv->line);
}

static void read_csv(CpText *text, CpReading *reading)
{
    g_autoptr(CpCsv) csv = cp_csv_new(text, reading, is_header);
    g_autoptr(GArray) headings = g_array_new(FALSE, FALSE, sizeof(Heading));
    g_array_set_clear_func(headings, clear_heading);
    CpRun *run = NULL;
    for (guint headers = 0; cp_csv_next(csv, run); headers = csv->headers) {
        if (headers != csv->headers)
            read_headings(csv, headings, reading);
        run = find_csv_run(csv, headings, reading);
        take_csv_row(csv, headings, run, reading);
    }
}

const CpFormat cp_format_csv = {recognise_csv, .read = read_csv};
