/* Our own records as JSON Lines. */
#include "config.h"

#include "parsers/flat.h"
#include "parsers/formats.h"
#include "parsers/json.h"
#include "results/cells.h"

static gboolean recognise_json_lines(const char *head, G_GNUC_UNUSED gsize length)
{
    /* A first line may be longer than the head, but ours all start alike. */
    if (g_str_has_prefix(head, "{\"run\":\"r"))
        return TRUE;
    if (cp_json_first_line_has(head, "type") || cp_json_first_line_has(head, "record"))
        return FALSE;
    return (cp_json_first_line_has(head, "run") && cp_json_first_line_has(head, "status")) ||
           (cp_json_first_line_has(head, "benchmark") &&
            cp_json_first_line_has(head, "size_bytes"));
}

typedef struct {
    const CpText *text;
    CpReading *reading;
    CpRun *run;   /* of the line above */
    char *status; /* of that line; NULL while no line has had one */
    gboolean said_unknown;

    /* What stands before and after the row's cells in that line. A run repeats both on each of its
     * lines, and decoding them again would take most of the time. The head is empty if unknown. */
    GString *head, *tail;
} JsonLines;

static gboolean is_of_run(const char *name)
{
    return cp_cells_is_field(name) || cp_cells_run_column(name);
}

static void find_json_run(JsonLines *lines, json_t *object)
{
    CpDigest key = {0};
    CpJsonDigits digits;
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        const char *text = cp_cells_row_column(name) ? NULL : cp_json_text(value, &digits);
        if (text && is_of_run(name)) {
            CpDigest cell = {0}; /* summed, since the keys may come in any order */
            cp_digest_text(&cell, name);
            cp_digest_text(&cell, text);
            key = (CpDigest){key.low + cell.low, key.high + cell.high};
        } else if (text && !lines->said_unknown && strcmp(name, "status") != 0) {
            lines->said_unknown = TRUE;
            cp_reading_note(lines->reading, lines->text->line,
                            "unknown keys, such as '%.40s', are left out", name);
        }
    }
    gboolean fresh;
    lines->run = cp_reading_part(lines->reading, key, &fresh);
    if (fresh)
        json_object_foreach(object, name, value) cp_flat_set_run_cell(
            lines->run, name, cp_json_text(value, &digits), lines->reading, lines->text->line);
}

static gboolean set_json_cell(CpMeasurement *row, const CpColumn *column, const json_t *value)
{
    if (column->type == CP_COLUMN_REAL && json_is_number(value)) {
        CP_CELL_REAL(row, column) = json_number_value(value) + 0.0; /* no negative zero */
        return TRUE;
    }
    CpJsonDigits digits;
    const char *text = cp_json_text(value, &digits);
    if (text == digits.text && column->type == CP_COLUMN_TEXT)
        text = g_intern_string(text);
    return text ? cp_cells_set(column, row, text) : json_is_null(value);
}

/* Returns the first key that is no column of a row if `strictly`, or whose value does not fit. */
static const char *fill_row(CpMeasurement *row, json_t *object, gboolean strictly)
{
    *row = cp_measurement_empty();
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        const CpColumn *column = cp_cells_row_column(name);
        if (column ? !set_json_cell(row, column, value) : strictly)
            return name;
    }
    return NULL;
}

/* Only for a flat object with its keys in our order: the run's, the row's, the status, others. */
static void learn_frame(JsonLines *lines, const char *line, json_t *object)
{
    const char *name, *first_of_row = NULL;
    gboolean past_status = FALSE;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        gboolean of_row = cp_cells_row_column(name) != NULL;
        past_status |= strcmp(name, "status") == 0;
        if (json_is_object(value) || (of_row ? past_status : first_of_row && !past_status))
            return;
        first_of_row = first_of_row || !of_row ? first_of_row : name;
    }
    g_autofree char *key = g_strconcat(",\"", first_of_row, "\":", NULL);
    const char *start = first_of_row ? strstr(line, key) : NULL;
    const char *end = start ? strstr(start, ",\"status\":") : NULL;
    if (end) {
        g_string_append_len(lines->head, line, start + 1 - line);
        g_string_assign(lines->tail, end);
    }
}

/* FALSE, with the line as it was, unless it is another row of the run above. */
static gboolean take_framed_line(JsonLines *lines, char *line)
{
    const GString *head = lines->head, *tail = lines->tail;
    gsize length = strlen(line);
    if (!head->len || length <= head->len + tail->len || memcmp(line, head->str, head->len) != 0 ||
        strcmp(line + length - tail->len, tail->str) != 0)
        return FALSE;
    char *open = line + head->len - 1, *close = line + length - tail->len;
    *open = '{', *close = '}';
    g_autoptr(json_t) cells = json_loadb(open, (gsize)(close + 1 - open), 0, NULL);
    *open = *close = ',';
    CpMeasurement row;
    if (!cells || fill_row(&row, cells, TRUE))
        return FALSE;
    cp_flat_add_record(lines->run, &row, lines->status, lines->reading, lines->text->line);
    return TRUE;
}

static void take_line(JsonLines *lines, const char *line)
{
    g_autoptr(json_t) object = cp_json_decode_line(line, lines->text, lines->reading, lines->run);
    if (!object)
        return;
    find_json_run(lines, object);
    const char *status = cp_json_string(object, "status");
    if (lines->status || json_object_get(object, "status"))
        cp_run_set_text(&lines->status, status ? status : "");
    g_string_truncate(lines->head, 0);
    learn_frame(lines, line, object);

    CpMeasurement row;
    const char *misfit = fill_row(&row, object, FALSE);
    if (!misfit) {
        cp_flat_add_record(lines->run, &row, lines->status, lines->reading, lines->text->line);
        return;
    }
    CpJsonDigits digits;
    const char *text = cp_json_text(json_object_get(object, misfit), &digits);
    cp_reading_fail(lines->reading, lines->text->line, "left out, as %s '%.40s' is not %s", misfit,
                    text ? text : "...", cp_cells_expected(misfit));
    cp_reading_mark_incomplete(lines->run);
}

static void read_json_lines(CpText *text, CpReading *reading)
{
    g_autoptr(GString) head = g_string_new(NULL), tail = g_string_new(NULL);
    JsonLines lines = {text, reading, .head = head, .tail = tail};
    for (char *line; (line = cp_text_line(text));)
        if (!take_framed_line(&lines, line))
            take_line(&lines, line);
    g_free(lines.status);
}

const CpFormat cp_format_json_lines = {recognise_json_lines, .read = read_json_lines};
