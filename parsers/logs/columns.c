#include "config.h"
#include "parsers/logs/columns.h"

#include "results/cells.h"
#include "results/number.h"

/* What follows `title` at `at`, where blanks and letter case make no difference. Else NULL. */
static const char *match(const char *at, const char *title)
{
    for (; *title; at++, title++) {
        at = cp_text_skip_blanks(at);
        if (g_ascii_tolower(*at) != g_ascii_tolower(*title))
            return NULL;
    }
    return !*at || cp_text_is_blank(*at) || at[-1] == ')' ? at : NULL;
}

/* An unknown title ends with its unit, or at a wide gap. */
static const char *pass_over(const char *at)
{
    while (*at && *at != ')' && *at != ']' && *at != '\t' && !(at[0] == ' ' && at[1] == ' '))
        at++;
    return at + (*at == ')' || *at == ']');
}

void cp_columns_open(CpColumns *table, CpLog *log, const char *header, const CpColumnTitle *known)
{
    *table = (CpColumns){.last_decimals = 2};
    gboolean has_figures = FALSE;
    for (const char *at = header;
         *(at = cp_text_skip_blanks(at)) && table->count < CP_COLUMNS_MOST;) {
        const CpColumnTitle *title = known;
        while (title->title && !match(at, title->title))
            title++;
        at = title->title ? match(at, title->title) : pass_over(at);
        table->titles[table->count++] = title->column ? title : NULL;
        has_figures |= title->scale > 0;
    }
    gboolean is_garbled = strchr(header, ':') != NULL;
    log->table_was_dropped = FALSE;
    if (has_figures && !is_garbled)
        return;
    cp_log_drop_table(log, is_garbled ? "other text runs into its header"
                                      : "its columns or units are unknown");
    table->count = 0;
}

static gboolean read_word(const CpColumnTitle *title, const char *word, CpMeasurement *row)
{
    if (!title) /* a failed check must not vanish under a title that was garbled */
        return strcmp(word, "Fail") != 0;
    if (strcmp(title->column, "verdict") == 0) {
        gboolean passed = strcmp(word, "Pass") == 0;
        row->wrong = passed ? 0 : CP_NO_INTEGER;
        row->note = passed ? NULL : "failed validation";
        return passed || strcmp(word, "Fail") == 0;
    }
    const CpColumn *column = cp_cells_row_column(title->column);
    if (!cp_cells_set(column, row, word))
        return FALSE;
    if (title->scale > 0 && title->scale != 1)
        CP_CELL_REAL(row, column) = cp_number_tidy(CP_CELL_REAL(row, column) * title->scale);
    return TRUE;
}

/* What is left of a split size is less than the size before. In a first row, it completes the
 * fragment to a power of two. */
static gboolean is_rest_of_size(const CpColumns *table, gint64 size, const char *digits)
{
    if (!table->fragment[0] || size == CP_NO_INTEGER)
        return FALSE;
    g_autofree char *joined = g_strconcat(table->fragment, digits, NULL);
    guint64 whole = g_ascii_strtoull(joined, NULL, 10);
    return table->last_size ? size < table->last_size
                            : table->fragment[0] != '0' && (whole & (whole - 1)) == 0;
}

gboolean cp_columns_read(CpColumns *table, CpLog *log, char *line, CpMeasurement *row)
{
    if (!table->count)
        cp_log_drop_headless_row(log, line);
    if (!table->count || !g_ascii_isdigit(*line))
        return FALSE;
    char *words[CP_COLUMNS_MOST];
    int count = cp_text_split(line, words, CP_COLUMNS_MOST);
    gboolean fits = count == table->count;
    *row = cp_measurement_empty();
    for (int i = 0; fits && i < count; i++)
        fits = read_word(table->titles[i], words[i], row);

    /* These tools print a fixed count of decimals, which shows whether a last line is whole. */
    const char *last = words[MIN(count, CP_COLUMNS_MOST) - 1], *point = strchr(last, '.');
    int decimals = point ? (int)strlen(point + 1) : 0;
    gboolean complete =
        g_ascii_isalpha(*last) || (decimals > 0 && decimals == table->last_decimals);
    double number;
    if (!cp_log_line_is_whole(log) && !(fits && complete)) {
        cp_log_drop_row(log, log->text->line, "the line is cut short");
        cp_reading_mark_cut(log->run);
        return FALSE;
    }
    gboolean split = fits && is_rest_of_size(table, row->size_bytes, words[0]);
    g_strlcpy(table->fragment, words[0],
              fits ? 1 : MIN(strspn(words[0], G_CSET_DIGITS) + 1, sizeof table->fragment));
    if (split) {
        cp_log_drop_row(log, log->text->line, "other output has split its size");
    } else if (fits) {
        table->last_decimals = decimals;
        table->last_size = row->size_bytes;
    } else if (cp_number_read_real(words[0], &number) &&
               (count == 1 || g_ascii_isdigit(*words[1]) || cp_log_is_verdict(words[1]))) {
        cp_log_drop_row(log, log->text->line, "it does not fit the table's header");
    }
    return fits && !split;
}
