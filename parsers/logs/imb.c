/* The Intel MPI Benchmarks. Each table is a run, and those of one invocation share a launch. */
#include "config.h"

#include "core/collective.h"
#include "parsers/logs/columns.h"
#include "results/cells.h"
#include "results/number.h"

typedef struct {
    /* Of the invocation. */
    CpDigest launch;
    char version[48], started[32];
    double megabyte; /* 0 until a row shows it */

    gboolean has_title, has_header;
    CpColumns table;
} State;

/* Messages a second are only read to tell the size of a megabyte, and borrow a column until then.
 */
static const CpColumnTitle titles[] = {
    {"Group", "group", 0},
    {"#bytes", "size_bytes", 0},
    {"#repetitions", NULL, 0},
    {"t[usec]", "time_us", 1},
    {"t_avg[usec]", "time_us", 1},
    {"t_ovrl[usec]", "time_us", 1},
    {"t_max[usec]", "slowest_time_us", 1},
    {"overlap[%]", "overlap_percent", 1},
    {"Mbytes/sec", "algbw_gb_s", 1},
    {"Msg/sec", "busbw_gb_s", 1},
    {"defects", "wrong", 0},
    {0},
};

static const char *find_banner(const char *line)
{
    const char *banner = cp_log_find(line, "Intel");
    return banner && *banner == '#' && strstr(banner, "MPI Benchmark") ? banner : NULL;
}

static const char *find_title(const char *line)
{
    const char *title = strstr(line, "# Benchmarking ");
    gboolean is_name = title && g_ascii_isupper(*cp_text_after(title, "Benchmarking "));
    return is_name ? title : NULL;
}

static const char *find_header(const char *line)
{
    const char *bytes = strstr(line, "#bytes #repetitions");
    const char *group = bytes ? g_strstr_len(line, bytes - line, "Group") : NULL;
    return group ? group : bytes;
}

/* A header stands in for a title that was lost. */
static const char *find_start(const char *line)
{
    const char *start = find_banner(line);
    start = start ? start : find_title(line);
    return start ? start : find_header(line);
}

static void begin_run(CpLog *log)
{
    State *state = log->state;
    cp_log_begin_run(log, "imb", "mpi");
    state->has_title = state->has_header = FALSE;
    state->table.count = 0;
}

static void take_banner(CpLog *log, const char *line)
{
    State *state = log->state;
    begin_run(log);
    *state = (State){0};
    const char *version = line + strcspn(line, "0123456789");
    g_strlcpy(state->version, version, MIN(strcspn(version, ",") + 1, sizeof state->version));
}

/* Mon Oct 26 19:07:11 2020 */
static void take_date(State *state, const char *date)
{
    struct tm parts = {0};
    if (strptime(date, "%a %b %d %T %Y", &parts))
        strftime(state->started, sizeof state->started, "%FT%T", &parts);
}

static void begin_table(CpLog *log)
{
    State *state = log->state;
    if (!log->run || state->has_title) {
        log->ended = TRUE;
        begin_run(log);
    }
    state->has_title = TRUE;
}

static void take_header(CpLog *log, const char *line)
{
    State *state = log->state;
    if (!state->has_title || state->has_header) {
        begin_table(log);
        cp_log_doubt_labels(log, "the title above this header is missing or garbled");
    } else if (log->run->ranks == CP_NO_INTEGER) {
        cp_log_doubt_labels(log, "the count of processes above this header is missing or garbled");
    }
    state->has_header = TRUE;
    cp_columns_open(&state->table, log, line, titles);
}

static void take_title(CpLog *log, const char *line)
{
    begin_table(log);
    CpRun *run = log->run;
    run->name = cp_log_read_name(log, line, "# Benchmarking ");
    if (!run->name)
        return;
    const char *name = run->name + (g_str_has_prefix(run->name, "Multi-") ? strlen("Multi-") : 0);
    CpCollectiveKind kind = cp_collective_find(name);
    run->benchmark = kind == CP_COLLECTIVE_UNKNOWN ? g_ascii_strdown(name, -1)
                                                   : g_strdup(cp_collective_name(kind));
}

/* "#processes = 4", or "( 60 groups of 2 processes each running simultaneous )" */
static void take_scale(CpRun *run, const char *line)
{
    g_autofree char *ranks = cp_text_word_after(line, "#processes =");
    g_autofree char *groups = cp_text_word_after(line, "(");
    g_autofree char *each = cp_text_word_after(line, " groups of ");
    gint64 count, size;
    if (ranks) {
        cp_cells_set_run(run, "ranks", ranks);
    } else if (groups && each && cp_number_read_integer(groups, &count) &&
               cp_number_read_integer(each, &size) && !__builtin_mul_overflow(count, size, &size)) {
        run->ranks = size;
        cp_fields_set(run->fields, "info.groups", groups);
        cp_fields_set(run->fields, "info.group_ranks", each);
    }
}

/* A megabyte was once 2^20 bytes. The rate is a power of two times size over time, if the figures
 * have the digits to show a difference of 4.9%. */
static void learn_megabyte(State *state, const CpMeasurement *row)
{
    double time_us = isnan(row->slowest_time_us) ? row->time_us : row->slowest_time_us;
    double each_second = isnan(time_us) ? row->busbw_gb_s : 1e6 / time_us;
    double doubt = 0.005 / row->algbw_gb_s + (isnan(time_us) ? 1 / each_second : 0.005 / time_us);
    double megabyte = (double)row->size_bytes * each_second / row->algbw_gb_s;
    if (!(doubt < 0.015 && megabyte > 0 && isfinite(megabyte)))
        return;
    megabyte *= exp2(round(log2(1e6 / megabyte)));
    if (fabs(megabyte / 1e6 - 1) < 0.02)
        state->megabyte = 1e6;
    else if (fabs(megabyte / 0x1p20 - 1) < 0.02)
        state->megabyte = 0x1p20;
}

static void take_row(CpLog *log, char *line)
{
    State *state = log->state;
    CpMeasurement row = cp_measurement_empty();
    const char *why = strstr(line, "time-out")       ? "time-out"
                      : strstr(line, "out-of-mem")   ? "out of memory"
                      : strstr(line, "int-overflow") ? "integer overflow"
                                                     : NULL;
    if (why) {
        row.size_bytes = g_ascii_strtoll(line, NULL, 10);
        row.skipped = true;
        row.note = why;
    } else if (!cp_columns_read(&state->table, log, line, &row)) {
        return;
    }
    if (state->megabyte == 0)
        learn_megabyte(state, &row);
    if (row.wrong > 0)
        cp_run_worsen(log->run, CP_STATUS_WRONG, "wrong values");
    cp_rows_add(log->run->rows, &row);
}

static void take(CpLog *log, char *line)
{
    State *state = log->state;
    if (g_ascii_isdigit(*line)) {
        if (state->table.count)
            take_row(log, line);
        else
            cp_log_drop_headless_row(log, line);
    } else if (find_banner(line)) {
        take_banner(log, line);
    } else if (find_title(line)) {
        take_title(log, line);
    } else if (find_header(line) || (log->run && strstr(line, "#repetitions"))) {
        take_header(log, line);
    } else if (!log->run || log->ended) {
        return;
    } else if (strstr(line, "All processes entering MPI_Finalize")) {
        log->ended = TRUE;
        state->table.count = 0;
    } else if (!state->has_title && *line == '#') {
        cp_digest_text(&state->launch, g_strchomp(line));
        if (g_str_has_prefix(line, "# Date") && strchr(line, ':'))
            take_date(state, cp_text_after(line, ":"));
    } else if (*line == '#' && !state->has_header) {
        take_scale(log->run, line);
        cp_log_take_fact(log, line, "MODE:", "param.mode");
    } else if (cp_log_find_figures(line, state->table.count)) {
        cp_log_drop_overrun_row(log);
    }
}

static void convert_rate(CpMeasurement *row, gconstpointer data)
{
    const State *state = data;
    gboolean known = state->megabyte > 0 || row->algbw_gb_s == 0;
    row->algbw_gb_s = known ? cp_number_tidy(row->algbw_gb_s * state->megabyte / 1e9) : NAN;
    row->busbw_gb_s = row->algbw_gb_s;
}

static void close_run(CpLog *log)
{
    const State *state = log->state;
    CpRun *run = log->run;
    gsize count = cp_rows_count(run->rows);
    if (count && state->megabyte == 0 && cp_rows_at(run->rows, count - 1)->algbw_gb_s > 0)
        cp_reading_note(log->reading, log->text->line,
                        "the table above is left without bandwidths: its figures do not show "
                        "whether a megabyte is 10^6 or 2^20 bytes");
    cp_run_change_rows(run, convert_rate, state);
    if (count == 0 && log->ended)
        run->status = run->status == CP_STATUS_OK ? CP_STATUS_SKIPPED : run->status;
    if (state->launch.low)
        run->launch = cp_digest_name('l', state->launch);
    cp_cells_set_run(run, "started", state->started);
    cp_fields_set(run->fields, "info.tool_version", state->version[0] ? state->version : NULL);
}

const CpDialect cp_dialect_imb = {
    .state_bytes = sizeof(State), .find_start = find_start, .take = take, .close = close_run};
