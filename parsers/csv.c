#include "config.h"
#include "parsers/csv.h"

#include "results/cells.h"
#include "results/number.h"
#include "results/writer.h"

enum { MOST_TITLE_ROWS = 20, MOST_CELLS = 65536, NO_CELL = G_MAXINT32, LONGEST_NUMBER = 64 };

static const char separators[] = ",;\t|";

static char *plain_name(const char *title)
{
    return g_strdelimit(g_strstrip(g_ascii_strdown(title, -1)), " ", '_');
}

/* The separator with which `line` is the header, or 0. */
static char find_separator(const char *line, gsize length, CpCsvIsHeader *is_header)
{
    for (const char *separator = separators; *separator; separator++) {
        if (!memchr(line, *separator, length))
            continue;
        g_autofree char *copy = g_strdelimit(g_strndup(line, length), "\"", ' ');
        g_auto(GStrv) names = g_strsplit(copy, (char[]){*separator, '\0'}, MOST_CELLS);
        for (char **name = names; *name; name++) {
            g_autofree char *title = *name;
            *name = plain_name(title);
        }
        if (is_header((const char *const *)names))
            return *separator;
    }
    return 0;
}

gboolean cp_csv_recognise(const char *head, CpCsvIsHeader *is_header)
{
    for (int row = 0; row < MOST_TITLE_ROWS && *head; row++) {
        gsize length = strcspn(head, "\r\n");
        if (*head != '#' && find_separator(head, length, is_header))
            return TRUE;
        head += length + strspn(head + length, "\r\n");
    }
    return FALSE;
}

CpCsv *cp_csv_new(CpText *text, CpReading *reading, CpCsvIsHeader *is_header)
{
    CpCsv *csv = g_new(CpCsv, 1);
    *csv = (CpCsv){.titles = g_ptr_array_new_with_free_func(g_free),
                   .names = g_ptr_array_new_with_free_func(g_free),
                   .cells = g_ptr_array_new(),
                   .text = text,
                   .reading = reading,
                   .is_header = is_header,
                   .bytes = g_string_new(NULL),
                   .starts = g_array_new(FALSE, FALSE, sizeof(guint32))};
    return csv;
}

void cp_csv_free(CpCsv *csv)
{
    g_ptr_array_unref(csv->titles);
    g_ptr_array_unref(csv->names);
    g_ptr_array_unref(csv->cells);
    g_string_free(csv->bytes, TRUE);
    g_array_unref(csv->starts);
    g_free(csv);
}

/* Copies a quoted cell, which may span lines. Returns what follows it; NULL if it never closes. */
static const char *copy_quoted(CpCsv *csv, const char *at)
{
    while (at && csv->bytes->len <= CP_TEXT_LONGEST_LINE) {
        const char *quote = strchrnul(at, '"');
        g_string_append_len(csv->bytes, at, quote - at);
        if (!*quote) {
            g_string_append(csv->bytes, csv->text->ending);
            at = cp_text_line(csv->text);
        } else if (quote[1] == '"') {
            g_string_append_c(csv->bytes, '"');
            at = quote + 2;
        } else {
            return quote + 1;
        }
    }
    return NULL;
}

/* Returns the separator or NUL after the cell, or NULL. */
static const char *copy_cell(CpCsv *csv, const char *at, guint32 *start)
{
    *start = (guint32)csv->bytes->len;
    while (*at == ' ')
        at++;
    gboolean quoted = *at == '"';
    if (quoted && !(at = copy_quoted(csv, at + 1)))
        return NULL;
    const char *end = at, *last;
    while (*end && *end != csv->separator)
        end++;
    for (last = end; last > at && last[-1] == ' ';)
        last--;
    if (last > at)
        g_string_append_len(csv->bytes, at, last - at);
    /* We quote an empty text to tell it from none; those who quote every cell mean none. */
    if (csv->bytes->len == *start && (!quoted || csv->quotes_all))
        *start = NO_CELL;
    else
        g_string_append_c(csv->bytes, '\0');
    return end;
}

/* FALSE if a quote is never closed. Stops at the first cell past MOST_CELLS. */
static gboolean split_row(CpCsv *csv, const char *at)
{
    g_string_truncate(csv->bytes, 0);
    guint count = 0;
    do {
        if (count == csv->starts->len)
            g_array_set_size(csv->starts, 2 * count + 64);
        at = copy_cell(csv, at, &g_array_index(csv->starts, guint32, count++));
    } while (at && *at++ && count <= MOST_CELLS);
    g_ptr_array_set_size(csv->cells, (gint)count);
    for (guint i = 0; at && i < count; i++) {
        guint32 start = g_array_index(csv->starts, guint32, i);
        char *cell = start == NO_CELL ? NULL : csv->bytes->str + start;
        csv->cells->pdata[i] = cell && *cell == '\'' && cp_csv_needs_guard(cell) ? cell + 1 : cell;
    }
    return at != NULL;
}

/* After the first header, only a line that starts as it did is worth the test. */
static gboolean take_header(CpCsv *csv, const char *line)
{
    const char *first = csv->headers ? csv->titles->pdata[0] : "";
    gsize length = strlen(first);
    const char *start = line + (g_str_has_prefix(line, "\xef\xbb\xbf") ? 3 : 0);
    if (g_ascii_strncasecmp(start + (*start == '"'), first, length) != 0 ||
        (csv->headers && !length && *start != csv->separator))
        return FALSE;
    char separator = find_separator(start, strlen(start), csv->is_header);
    if (!separator)
        return FALSE;
    csv->separator = separator;
    csv->quotes_all = *start == '"';
    csv->decimal_mark = 0;
    if (!split_row(csv, start))
        return TRUE;
    csv->headers++;
    g_ptr_array_set_size(csv->titles, 0);
    g_ptr_array_set_size(csv->names, 0);
    for (guint i = 0; i < csv->cells->len; i++) {
        const char *title = csv->cells->pdata[i] ? csv->cells->pdata[i] : "";
        g_ptr_array_add(csv->titles, g_strdup(title));
        g_ptr_array_add(csv->names, plain_name(title));
    }
    return TRUE;
}

static guint count_filled(const CpCsv *csv)
{
    guint count = csv->cells->len;
    while (count > 0 && !csv->cells->pdata[count - 1])
        count--;
    return count;
}

gboolean cp_csv_next(CpCsv *csv, CpRun *run)
{
    for (const char *line; (line = cp_text_line(csv->text));) {
        csv->line = csv->text->line;
        if (take_header(csv, line) || !csv->headers)
            continue;
        if (!csv->said_not_utf8 && !g_utf8_validate(line, -1, NULL)) {
            csv->said_not_utf8 = TRUE;
            cp_reading_note(csv->reading, csv->line,
                            "letters that are not UTF-8 are replaced; save the file as UTF-8");
        }
        gboolean closed = split_row(csv, line);
        if (MAX(csv->cells->len, csv->names->len) > MOST_CELLS) {
            cp_reading_fail(csv->reading, csv->line,
                            "the rest is left out: it has more than the limit of %d columns",
                            MOST_CELLS);
            cp_reading_mark_incomplete(run);
            return FALSE;
        }
        guint filled = closed ? count_filled(csv) : 0, wanted = csv->names->len;
        if (closed && filled == 0)
            continue;
        if (closed && filled <= wanted && (csv->cells->len >= wanted || *csv->text->ending)) {
            g_ptr_array_set_size(csv->cells, (gint)wanted);
            return TRUE;
        }
        cp_reading_mark_incomplete(run);
        if (closed)
            cp_reading_fail(csv->reading, csv->line,
                            "left out, as it has %u cells and the header %u", csv->cells->len,
                            wanted);
        else
            cp_reading_fail(csv->reading, csv->line, "left out, as a quote here is never closed");
    }
    return FALSE;
}

/* "1,234" and "1.234" may be a thousand or one; other numbers give their last mark away. */
void cp_csv_learn_decimal_mark(CpCsv *csv, guint index)
{
    const char *cell = csv->cells->pdata[index];
    if (csv->decimal_mark || !cell)
        return;
    cell += *cell == '-';
    const char *first = strpbrk(cell, ".,"), *last = first;
    if (!first || !g_ascii_isdigit(*cell))
        return;
    for (const char *next; (next = strpbrk(last + 1, ".,"));)
        last = next;
    gboolean may_group = first == last ? first - cell <= 3 && *cell != '0' && strlen(last + 1) == 3
                                       : *first == *last;
    if (!may_group)
        csv->decimal_mark = *last;
}

/* The length of the mark between two groups of digits at `at`, or 0. */
static gsize measure_grouping(const char *at, char decimal_mark)
{
    static const char *const marks[] = {",",           ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf",
                                        "\xe2\x80\x99"};
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
        if (*at != decimal_mark && g_str_has_prefix(at, marks[i]) &&
            strspn(at + strlen(marks[i]), "0123456789") == 3)
            return strlen(marks[i]);
    return 0;
}

/* Rewrites a number the way C reads it. Returns the cause if that cannot be done. */
static const char *plain_number(const CpCsv *csv, const char *cell, char *out)
{
    char mark = csv->decimal_mark;
    const char *comma = strchr(cell, ',');
    if (!mark && comma && csv->separator != ';' && !strpbrk(comma + 1, ",."))
        return "may have a decimal comma or a thousands separator; save it without either";
    if (!mark)
        mark = csv->separator == ';' && comma ? ',' : '.';
    gboolean in_fraction = FALSE;
    for (const char *at = cell; *at;) {
        gsize grouping = in_fraction || at == cell ? 0 : measure_grouping(at, mark);
        if (!grouping && *at == '.' && mark != '.')
            return "has a decimal point, and other numbers have a comma";
        in_fraction |= *at == mark;
        if (!grouping)
            *out++ = *at == mark ? '.' : *at;
        at += MAX(grouping, 1);
    }
    *out = '\0';
    return NULL;
}

/* A spreadsheet shows 17179869184 as 1.71799E+10, and saves what it shows. */
static gboolean has_lost_digits(const char *number)
{
    const char *exponent = strpbrk(number, "eE"), *point = strchr(number, '.');
    return exponent && g_ascii_strtoll(exponent + 1, NULL, 10) > (point ? exponent - point - 1 : 0);
}

gboolean cp_csv_get(CpCsv *csv, guint index, const CpColumn *column, void *record)
{
    static const char *const none[] = {"", "N/A", "NA", "#N/A", "NaN", "nan", "NULL", "null", NULL};
    const char *cell = csv->cells->pdata[index];
    if (!cell || column->type == CP_COLUMN_TEXT)
        return cp_cells_set(column, record, cell);
    if (!g_ascii_isdigit(*cell) && g_strv_contains(none, cell))
        return cp_cells_set(column, record, NULL);

    char plain[LONGEST_NUMBER];
    const char *number = cell, *cause = NULL;
    gboolean is_plain =
        !cell[strspn(cell, csv->decimal_mark == ',' ? "0123456789-" : "0123456789-.")];
    if (!is_plain && strlen(cell) < sizeof plain) {
        cause = plain_number(csv, cell, plain);
        number = plain;
    }
    if (!cause && column->offset == offsetof(CpMeasurement, size_bytes) && has_lost_digits(number))
        cause = "has lost digits; have the spreadsheet show that column as whole numbers";
    if (!cause && cp_cells_set(column, record, number))
        return TRUE;
    cp_reading_fail(csv->reading, csv->line, "left out, as %s '%.40s' %s%s",
                    (char *)csv->titles->pdata[index], cell, cause ? cause : "is not ",
                    cause ? "" : cp_cells_expected(column->name));
    return FALSE;
}
