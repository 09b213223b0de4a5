#include "config.h"
#include "parsers/logs/nccl_table.h"

#include "parsers/nccl.h"
#include "results/cells.h"
#include "results/number.h"

enum { MOST_WORDS = CP_NCCL_MOST_COLUMNS + 8, FIGURES_IN_HALF = 4 };

typedef enum { SIZE, WORD, FIGURE, TIME, UNUSED, COUNT_WRONG, DEVIATION, EXTRA } Kind;

typedef struct CpNcclColumn {
    const char *header;
    Kind kind;
    gsize offset;
} Column;

#define AT(field) offsetof(CpMeasurement, field)
static const Column known_columns[] = {
    {"size", SIZE, AT(size_bytes)},
    {"bytes", SIZE, AT(size_bytes)},
    {"count", SIZE, AT(count)},
    {"N", SIZE, AT(count)},
    {"root", SIZE, AT(root)},
    {"type", WORD, AT(dtype)},
    {"redop", WORD, AT(op)},
    {"op", WORD, AT(op)},
    {"time", TIME, AT(time_us)},
    {"timeAvg", TIME, AT(time_us)},
    {"timeMax", TIME, AT(slowest_time_us)},
    {"cputime", TIME, AT(cpu_time_us)},
    {"i_max", TIME, AT(time_max_us)},
    {"i_p99", TIME, AT(time_p99_us)},
    {"algbw", FIGURE, AT(algbw_gb_s)},
    {"algbwAvg", FIGURE, AT(algbw_gb_s)},
    {"busbw", FIGURE, AT(busbw_gb_s)},
    {"busbwAvg", FIGURE, AT(busbw_gb_s)},
    {"#wrong", COUNT_WRONG, 0},
    {"error", DEVIATION, 0},
    {"res", DEVIATION, 0},
    {"algo", EXTRA, 0},
    {"proto", EXTRA, 0},
    {"nchannels", EXTRA, 0},
    {"timestamp", EXTRA, 0},
    {NULL, UNUSED, 0},
};

/* The last of the known columns stands for all others. */
static const Column *find_column(const char *header)
{
    const Column *column = known_columns;
    while (column->header && strcmp(column->header, header) != 0)
        column++;
    return column;
}

const char *cp_nccl_table_find_header(const char *line)
{
    const char *bandwidth = strstr(line, "algbw");
    if (!bandwidth || !strstr(bandwidth, "busbw") || !strstr(line, "type"))
        return NULL;
    const char *size = cp_log_find(line, "size");
    size = size ? size : cp_log_find(line, "bytes");
    return size && size < bandwidth && cp_text_is_blank(bandwidth[-1]) ? size : NULL;
}

static gboolean is_check(const Column *column)
{
    return column->kind == COUNT_WRONG || column->kind == DEVIATION;
}

/* Finds where the preamble and the halves end. A half runs from its time to its check column and
 * any per-iteration figures. */
static void divide(CpNcclTable *table, char **words)
{
    int at = 0;
    while (at < table->count && table->columns[at]->kind <= WORD)
        at++;
    table->part_ends[0] = at;
    for (table->halves = 0; table->halves < 2 && at < table->count;) {
        int start = at;
        if (table->columns[at]->kind != TIME)
            break;
        for (; at < table->count && !is_check(table->columns[at]); at++)
            for (int i = start; i < at; i++) /* the same names again are the slowest rank's */
                if (table->columns[i] == table->columns[at])
                    table->columns[at] = find_column(i == start ? "timeMax" : "");
        if (at == table->count)
            break;
        table->has_deviations = table->columns[at++]->kind == DEVIATION;
        while (at < table->count && g_str_has_prefix(words[at], "i_"))
            at++;
        table->part_ends[++table->halves] = at;
    }
}

void cp_nccl_table_open(CpNcclTable *table, CpLog *log, char *header)
{
    gboolean is_garbled = strchr(header, ':') != NULL;
    char *words[CP_NCCL_MOST_COLUMNS];
    int count = cp_text_split(header + (*header == '#'), words, CP_NCCL_MOST_COLUMNS);
    *table = (CpNcclTable){.count = MIN(count, CP_NCCL_MOST_COLUMNS),
                           .in_place_only = table->in_place_only};
    for (int i = 0; i < table->count; i++)
        table->columns[i] = find_column(words[i]);
    divide(table, words);
    if (is_garbled || table->halves == 0 || table->part_ends[0] < 3) {
        cp_log_drop_table(log, is_garbled ? "other text runs into its header"
                                          : "its columns are unknown");
        table->count = 0;
        return;
    }
    /* Only the first layout, which had no line of units, counted in milliseconds. */
    table->us_per_unit = strcmp(words[0], "bytes") == 0 ? 1000 : 1;
}

void cp_nccl_table_take_units(CpNcclTable *table, CpLog *log, const char *line)
{
    static const char *const plain[] = {"(B)", "(elements)", "(GB/s)", "(%)", NULL};
    g_autofree char *copy = g_strdup(line);
    char *words[MOST_WORDS];
    int count = cp_text_split(copy, words, MOST_WORDS);
    for (int i = 0; i < MIN(count, MOST_WORDS) && table->count; i++) {
        if (g_str_equal(words[i], "(us)") || g_str_equal(words[i], "(ms)")) {
            table->us_per_unit = words[i][1] == 'm' ? 1000 : 1;
        } else if (g_str_has_suffix(words[i], "s)") && !g_strv_contains(plain, words[i])) {
            g_autofree char *cause = g_strdup_printf("the unit %.20s is unknown", words[i]);
            cp_log_drop_table(log, cause);
            table->count = 0;
        }
    }
}

static gboolean is_name(const char *word)
{
    gsize length = strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return g_ascii_isalpha(*word) && !word[length] && length < CP_NCCL_WORD_ROOM;
}

/* A time of 0 gives a bandwidth that is no number. */
static gboolean read_figure(const char *word, double *value)
{
    static const char *const none[] = {"N/A", "nan", "-nan", "inf", NULL};
    if (cp_number_read_real(word, value))
        return TRUE;
    *value = NAN;
    return g_strv_contains(none, word);
}

static gboolean take_check(const Column *column, char *word, CpMeasurement *half, CpRun *run)
{
    char *star = strchr(word, '*'); /* rccl-tests' mark of a deviation past its threshold */
    if (star && !star[1]) {
        *star = '\0';
        cp_run_worsen(run, CP_STATUS_WRONG, "wrong values");
    }
    double value;
    if (!read_figure(word, &value) || value < 0 || (column->kind == COUNT_WRONG && value > 0x1p62))
        return FALSE;
    if (!isnan(value))
        half->wrong = column->kind == COUNT_WRONG ? (gint64)value : 0;
    return column->kind == DEVIATION || isnan(value) || value == floor(value);
}

static gboolean take_word(CpNcclTable *table, CpRun *run, char *word)
{
    const Column *column = table->columns[table->filled];
    CpMeasurement *half = &table->figures[table->filled >= table->part_ends[1]];
    double value;
    if (column->kind == SIZE)
        return cp_number_read_integer(word, &CP_CELL_INTEGER(&table->preamble, column));
    if (column->kind == WORD) {
        char *copy = column->offset == AT(dtype) ? table->dtype : table->op;
        g_strlcpy(copy, word, CP_NCCL_WORD_ROOM);
        CP_CELL_TEXT(&table->preamble, column) = copy;
        return is_name(word);
    }
    if (is_check(column))
        return take_check(column, word, half, run);
    if (!read_figure(word, &value))
        return FALSE;
    if (column->kind == TIME && table->us_per_unit != 1)
        value = cp_number_tidy(value * table->us_per_unit);
    if (column->kind == TIME || column->kind == FIGURE)
        CP_CELL_REAL(half, column) = value;
    return TRUE;
}

/* Where other output begins in `word`: NCCL's starts with a host's name, which may start with a
 * digit. NULL if that cannot be told. */
static char *find_intruder(const CpNcclTable *table, const CpLog *log, char *word)
{
    static const char *const endings[] = {"none", "sum",    "prod",  "max",    "min", "avg",
                                          "N/A",  "mulsum", "float", "double", "half"};
    g_autofree char *name = g_strndup(word, MIN(strcspn(word, ":"), 300));
    for (gsize i = 1; i < strlen(name); i++)
        if (cp_roster_has_host(log->roster, name + i))
            return word + i;
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_prefix(word, endings[i]))
            return word + strlen(endings[i]);
    char *end;
    g_ascii_strtod(word, &end);
    gboolean is_number = end > word && table->columns[table->filled]->kind != WORD;
    return is_number && !strchr(name, 'x') && (g_ascii_isalpha(*end) || *end == '[') ? end : NULL;
}

static gboolean ends_part(const CpNcclTable *table, int filled)
{
    return filled == table->part_ends[0] || filled == table->part_ends[1] ||
           filled == table->part_ends[table->halves];
}

/* The rest of such a number would later pass for a whole one. */
static gboolean is_broken_figure(const CpLog *log, const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, ":"));
    return g_ascii_isdigit(*word) && !cp_roster_has_host(log->roster, name);
}

/* Until 2022, alltoall left its reduction blank. */
static gboolean is_after_blank_op(const CpNcclTable *table, const char *word)
{
    const Column *column = table->columns[table->filled];
    double figure;
    return column->kind == WORD && column->offset == AT(op) && !g_ascii_isalpha(*word) &&
           cp_number_read_real(word, &figure);
}

/* Takes words up to the end of the row or the start of other output. Returns their count, or -1
 * if that output starts inside a figure. */
static int take_words(CpNcclTable *table, CpLog *log, char **words, int count)
{
    int taken = 0;
    table->interrupted = FALSE;
    while (taken < count && table->filled < table->part_ends[table->halves] &&
           !table->interrupted) {
        char *word = words[taken];
        table->filled += is_after_blank_op(table, word);
        if (!take_word(table, log->run, word)) {
            table->interrupted = TRUE;
            char *end =
                ends_part(table, table->filled + 1) ? find_intruder(table, log, word) : NULL;
            if (!end)
                return is_broken_figure(log, word) ? -1 : taken;
            *end = '\0';
            if (!take_word(table, log->run, word))
                return -1;
        }
        table->filled++;
        taken++;
    }
    return taken;
}

static void add_halves(CpNcclTable *table, CpLog *log, int halves, const char *note)
{
    for (int i = 0; i < halves; i++) {
        CpMeasurement *row = &table->figures[i];
        row->size_bytes = table->preamble.size_bytes;
        row->count = table->preamble.count;
        row->root = table->preamble.root;
        row->dtype = table->preamble.dtype;
        row->op = table->preamble.op;
        row->placement = i == 1 || table->in_place_only ? "in-place" : "out-of-place";
        row->note = note;
        cp_nccl_add_row(log->run, row);
    }
    table->filled = 0;
}

/* The columns after the halves, which hold for both. */
static void finish_row(CpNcclTable *table, CpLog *log, char **words, int count)
{
    g_autoptr(GString) note = NULL;
    for (int c = table->filled, i = 0; c < table->count && i < count; c++, i++) {
        const Column *column = table->columns[c];
        if (column->kind != EXTRA)
            continue;
        if (!g_str_equal(column->header, "timestamp")) {
            note = note ? g_string_append_c(note, ' ') : g_string_new(NULL);
            g_string_append_printf(note, "%s=%.20s", column->header, words[i]);
        } else if (++i < count && !log->run->started) {
            g_autofree char *moment = g_strconcat(words[i - 1], "T", words[i], NULL);
            cp_cells_set_run(log->run, "started", moment);
        }
    }
    double figure;
    int next = table->count - table->filled;
    if (table->halves == 1 && count >= next + FIGURES_IN_HALF &&
        cp_number_read_real(words[next], &figure))
        cp_log_drop_row(log, table->line, "its second half has no header");
    add_halves(table, log, table->halves, note ? note->str : NULL);
}

static void drop_row(CpNcclTable *table, CpLog *log, const char *cause)
{
    cp_log_drop_row(log, table->line, cause);
    table->filled = 0;
}

/* One fork prints a single half under a header of two. */
static void settle_row(CpNcclTable *table, CpLog *log, gboolean program_went_on)
{
    if (table->filled == table->part_ends[1] && (program_went_on || !table->interrupted))
        add_halves(table, log, 1, NULL);
    else if (table->filled > 0)
        drop_row(table, log, "its figures are incomplete");
}

/* Without its newline, a row is only whole if no more digits can follow. */
static gboolean is_cut(const CpNcclTable *table, const CpLog *log, char **words, int count,
                       int taken)
{
    if (cp_log_line_is_whole(log))
        return FALSE;
    if (table->filled < table->part_ends[table->halves])
        return TRUE;
    return taken == count && !table->interrupted && !g_str_equal(words[count - 1], "0") &&
           !g_str_equal(words[count - 1], "N/A");
}

static gboolean starts_row(char **words, int count)
{
    gint64 number;
    return count >= 3 && cp_number_read_integer(words[0], &number) &&
           cp_number_read_integer(words[1], &number) && g_ascii_islower(*words[2]);
}

void cp_nccl_table_take_other(CpNcclTable *table, CpLog *log, const char *line)
{
    if (*line == '#' || !cp_log_find_figures(line, FIGURES_IN_HALF))
        return;
    if (table->count) {
        /* Or else the next figures would take the place of these. */
        settle_row(table, log, FALSE);
        cp_log_drop_overrun_row(log);
        return;
    }
    g_autofree char *copy = g_strdup(line);
    char *words[3];
    if (!log->run || !starts_row(words, cp_text_split(copy, words, 3)))
        return;
    if (log->ended)
        cp_reading_note(log->reading, log->text->line,
                        "a row is left out: it comes after its table's end");
    else
        cp_log_drop_table(log, "its header is missing or garbled");
}

void cp_nccl_table_take(CpNcclTable *table, CpLog *log, char *line)
{
    char *words[MOST_WORDS];
    int count = cp_text_split(line, words, MOST_WORDS);
    count = MIN(count, MOST_WORDS);
    double figure;
    gboolean whole = cp_log_line_is_whole(log);
    if (starts_row(words, count)) {
        settle_row(table, log, TRUE);
        table->preamble = table->figures[0] = table->figures[1] = cp_measurement_empty();
        table->line = log->text->line;
    } else if (count < 4 || !cp_number_read_real(words[0], &figure) ||
               !read_figure(words[1], &figure) || !read_figure(words[2], &figure)) {
        if (!whole && table->filled == 0)
            cp_log_drop_row(log, log->text->line, "the line is cut short");
        else if (count >= table->part_ends[1] && cp_number_read_real(words[count - 2], &figure) &&
                 strchr(words[count - 2], '.'))
            cp_log_drop_row(log, log->text->line, "its size is garbled");
        return;
    } else if (table->filled == 0) {
        cp_log_drop_row(log, log->text->line, "its size is missing");
        return;
    }

    int taken = take_words(table, log, words, count);

    if (is_cut(table, log, words, count, taken))
        drop_row(table, log, "the line is cut short");
    else if (table->filled == table->part_ends[table->halves])
        finish_row(table, log, words + taken, table->interrupted || !whole ? 0 : count - taken);
    else if (!ends_part(table, table->filled) || taken < 0)
        drop_row(table, log, "its figures are garbled");

    for (int i = MAX(taken, 1); i + table->part_ends[1] <= count; i++)
        if (starts_row(words + i, count - i))
            cp_log_drop_overrun_row(log);
}

void cp_nccl_table_close(CpNcclTable *table, CpLog *log, gboolean at_footer)
{
    if (table->count)
        settle_row(table, log, at_footer);
    table->count = 0;
}
