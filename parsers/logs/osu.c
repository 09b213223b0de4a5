/* The OSU micro-benchmarks. */
#include "config.h"

#include <stdio.h>

#include "core/collective.h"
#include "parsers/logs/columns.h"

typedef struct {
    CpColumns table;
    const char *dtype;
    guint dtype_number;    /* 0 until one is named */
    gboolean dtype_is_new; /* no row has it yet */
    guint measured_dtypes; /* a bit for each number that has rows in this run */
    gint64 last_size;      /* of this table, or -1 */
    gboolean interrupted;  /* by other output since the last row */
} State;

/* The bytes that a derived datatype sends borrow a column until the row is added. */
static const CpColumnTitle titles[] = {
    {"Size", "size_bytes", 0},
    {"Latency(us)", "time_us", 1},
    {"AvgLatency(us)", "time_us", 1},
    {"Overall(us)", "time_us", 1},
    {"MaxLatency(us)", "slowest_time_us", 1},
    {"P99TailLat(us)", "time_p99_us", 1},
    {"Bandwidth(MB/s)", "algbw_gb_s", 1e-3},
    {"Bi-Bandwidth(MB/s)", "algbw_gb_s", 1e-3},
    {"MB/s", "algbw_gb_s", 1e-3},
    {"Overlap(%)", "overlap_percent", 1},
    {"Validation", "verdict", 0},
    {"TransmitSize", "count", 0},
    {"Iterations", NULL, 0},
    {"Messages/s", NULL, 0},
    {0},
};

static const char *find_title(const char *line)
{
    const char *title = strstr(line, "# OSU ");
    const char *end = title ? strstr(title, " Test") : NULL;
    return end && !memchr(title, ':', (gsize)(end - title)) ? title : NULL;
}

static const char *find_header(const char *line)
{
    static const char *const firsts[] = {"# Size ", "# Size\t", "# Avg Latency", "# Overall("};
    for (gsize i = 0; i < G_N_ELEMENTS(firsts); i++)
        if (strstr(line, firsts[i]))
            return strstr(line, firsts[i]);
    return NULL;
}

/* A header stands in for a title that was lost. */
static const char *find_start(const char *line)
{
    static const char *const telltales[] = {"Latency (us)", "Latency(us)", "Overall(us)",
                                            "Bandwidth (MB/s)", "Messages/s"};
    const char *title = find_title(line), *header = title ? NULL : find_header(line);
    for (gsize i = 0; header && i < G_N_ELEMENTS(telltales); i++)
        if (strstr(header, telltales[i]))
            return header;
    return title;
}

/* "Non-blocking All-to-All Personalized Exchange Latency" is "ialltoall". */
static char *name_benchmark(const char *words)
{
    static const char *const replacements[][2] = {
        {"multiple bandwidth / message rate", "mbw_mr"},
        {"bi-directional ", "bi"},
        {"non-blocking ", "i"},
        {" personalized exchange", ""},
        {"all-to-all", "alltoall"},
        {"multi latency", "multi_lat"},
        {"multi-threaded latency", "latency_mt"},
        {"multi-process latency", "latency_mp"},
    };
    g_autoptr(GString) name = g_string_ascii_down(g_string_new(words));
    for (gsize i = 0; i < G_N_ELEMENTS(replacements); i++)
        g_string_replace(name, replacements[i][0], replacements[i][1], 1);
    if (g_str_has_suffix(name->str, " latency"))
        g_string_truncate(name, name->len - strlen(" latency"));
    CpCollectiveKind kind = cp_collective_find(g_strdelimit(name->str, " -", '_'));
    return g_strdup(kind == CP_COLLECTIVE_UNKNOWN ? name->str : cp_collective_name(kind));
}

/* # OSU MPI-CUDA Bandwidth Test v7.5, or # OSU MPI_Put-CUDA Latency Test v7.5 */
static void take_title(CpLog *log, const char *line)
{
    const char *library = cp_text_after(line, "# OSU "), *end = strstr(line, " Test");
    const char *words = MIN(library + strcspn(library, " "), end);
    g_autofree char *kind = g_ascii_strdown(library, MAX(words - library, 0));
    g_autofree char *name = g_strstrip(g_strndup(words, (gsize)(end - words)));
    const char *backend = !g_str_has_prefix(kind, "mpi") ? kind
                          : strstr(kind, "-cuda")        ? "cuda-mpi"
                          : strstr(kind, "-rocm")        ? "rocm-mpi"
                                                         : "mpi";
    CpRun *run = cp_log_begin_run(log, "osu", *backend ? backend : NULL);
    *(State *)log->state = (State){0};
    cp_log_take_fact(log, end, " v", "info.tool_version");
    g_autofree char *benchmark = name_benchmark(name);
    if (g_str_has_prefix(kind, "mpi_"))
        run->benchmark =
            g_strdup_printf("%.*s_%s", (int)strcspn(kind + 4, "-"), kind + 4, benchmark);
    else if (*benchmark)
        run->benchmark = g_steal_pointer(&benchmark);
}

/* A run has one table for each data type, so another one has lost its title. */
static void take_header(CpLog *log, const char *words)
{
    State *state = log->state;
    if (!log->run || state->measured_dtypes & (1U << state->dtype_number | 1)) {
        cp_log_begin_run(log, "osu", NULL);
        *state = state->dtype_is_new
                     ? (State){.dtype = state->dtype, .dtype_number = state->dtype_number}
                     : (State){0};
        cp_log_doubt_labels(log, "the title above this header is missing or garbled");
    }
    cp_columns_open(&state->table, log, words, titles);
    state->last_size = -1;
}

static void take_comment(CpLog *log, const char *line)
{
    static const char *const dtypes[][2] = {{"MPI_CHAR", "int8"},
                                            {"MPI_INT", "int32"},
                                            {"MPI_FLOAT", "float"},
                                            {"MPI_DOUBLE", "double"}};
    State *state = log->state;
    const char *words = cp_text_skip_blanks(line + 1);
    char sender, receiver;
    if (g_str_has_prefix(words, "Datatype:")) {
        guint i = 0;
        while (i < G_N_ELEMENTS(dtypes) && !strstr(words, dtypes[i][0]))
            i++;
        state->dtype = i < G_N_ELEMENTS(dtypes) ? dtypes[i][1] : NULL;
        state->dtype_number = i + 1;
        state->dtype_is_new = TRUE;
    } else if (state->measured_dtypes) {
        return; /* the rest is said before a run's rows, so this is another run's */
    } else if (sscanf(words, "Send Buffer on %*s (%c%*[^B]Buffer on %*s (%c", &sender, &receiver) ==
               2) {
        if (sender == 'H' && receiver == 'H')
            cp_run_set_text(&log->run->backend, "mpi");
        else if (sender != 'D' || receiver != 'D')
            cp_fields_set(log->run->fields, "param.buffers", (char[]){sender, ' ', receiver, '\0'});
    } else if (cp_log_take_fact(log, words, "[ pairs:", "param.pairs")) {
        cp_log_take_fact(log, words, "window size:", "param.window");
    }
}

/* There is no end marker, so after other output only the next size of the sweep is trusted. */
static gboolean continues_table(const State *state, const CpMeasurement *row)
{
    if (!state->interrupted || state->last_size < 0)
        return TRUE;
    return row->size_bytes > state->last_size &&
           (state->last_size == 0 || row->size_bytes - state->last_size == state->last_size);
}

/* A row that is lost still takes its place in the sweep, so that those after it are trusted. */
static gboolean read_row(CpLog *log, char *line, CpMeasurement *row)
{
    State *state = log->state;
    gboolean overrun = !g_ascii_isdigit(*line);
    const char *figures = overrun ? cp_log_find_figures(line, state->table.count) : line;
    char *end = NULL;
    gint64 size = figures ? g_ascii_strtoll(figures, &end, 10) : 0;
    gboolean is_next = size > 0 && cp_text_is_blank(*end) &&
                       (state->last_size <= 0 || size - state->last_size == state->last_size);
    if (cp_columns_read(&state->table, log, line, row))
        return TRUE;
    if (is_next && overrun)
        cp_log_drop_overrun_row(log);
    if (is_next && state->last_size > 0)
        state->last_size = size;
    return FALSE;
}

static void add_row(CpLog *log, CpMeasurement *row)
{
    State *state = log->state;
    state->last_size = MAX(row->size_bytes, 0);
    state->interrupted = state->dtype_is_new = FALSE;
    state->measured_dtypes |= 1U << state->dtype_number;
    if (row->note)
        cp_run_worsen(log->run, CP_STATUS_WRONG, "wrong values");
    g_autofree char *note = NULL;
    if (row->count != CP_NO_INTEGER) {
        cp_fields_set(log->run->fields, "param.derived_datatype", "1");
        note = g_strdup_printf("from a buffer of %" G_GINT64_FORMAT " bytes", state->last_size);
        row->note = row->note ? row->note : note;
        row->size_bytes = row->count;
        row->count = CP_NO_INTEGER;
    }
    row->dtype = state->dtype;
    row->busbw_gb_s = row->algbw_gb_s;
    cp_rows_add(log->run->rows, row);
}

static void take(CpLog *log, char *line)
{
    State *state = log->state;
    CpMeasurement row;
    if (!g_ascii_isdigit(*line) && find_title(line)) {
        take_title(log, line);
    } else if (*line == '#' && find_header(line) == line) {
        take_header(log, line + 1);
    } else if (!log->run) {
        return;
    } else if (*line == '#') {
        take_comment(log, line);
    } else if (strstr(line, "DATA VALIDATION ERROR")) {
        cp_run_worsen(log->run, CP_STATUS_WRONG, "wrong values");
    } else if (g_str_has_prefix(line, "nprocs: ") || strstr(line, "This is a test with ")) {
        cp_reading_note(log->reading, log->text->line, "left out, as start-up has no columns");
        log->ended = cp_rows_count(log->run->rows) == 0;
    } else if (!read_row(log, line, &row)) {
        state->interrupted = TRUE;
    } else if (!continues_table(state, &row)) {
        cp_reading_note(log->reading, log->text->line,
                        "these numbers are not taken for a row: they do not continue the table");
    } else {
        add_row(log, &row);
    }
}

static void close_run(CpLog *log)
{
    const State *state = log->state;
    gsize count = cp_rows_count(log->run->rows);
    if (count == 0 || log->trouble)
        return;
    /* With several data types, a table is empty where no size holds an element. */
    gint64 largest = cp_rows_at(log->run->rows, count - 1)->size_bytes;
    log->ended = state->last_size >= 0 || (state->dtype && largest < (gint64)sizeof(float));
}

const CpDialect cp_dialect_osu = {
    .state_bytes = sizeof(State), .find_start = find_start, .take = take, .close = close_run};
