#include "config.h"
#include "parsers/logs/nccl_tests.h"

#include "parsers/logs/nccl_table.h"
#include "parsers/nccl.h"
#include "results/number.h"

typedef struct {
    CpNcclStage stage;
    CpNcclTable table;
    gboolean passed; /* the footer found no wrong values */
    gboolean lost_rank;
} State;

static const char *find_stage(const char *line, CpNcclStage *stage)
{
    static const struct {
        const char *marker, *and_marker;
        CpNcclStage stage;
    } marks[] = {
        {"nccl-tests version ", "nccl-library=", CP_NCCL_VERSION},
        {"Collective test starting:", "", CP_NCCL_NAME},
        {"nThread ", " minBytes ", CP_NCCL_BANNER},
        {"# Using devices", "", CP_NCCL_DEVICES},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *start = cp_log_find(line, marks[i].marker);
        if (start && strstr(start, marks[i].and_marker)) {
            *stage = marks[i].stage;
            return start;
        }
    }
    const char *start = cp_nccl_table_find_header(line);
    *stage = start ? CP_NCCL_HEADER : CP_NCCL_NO_STAGE;
    return start;
}

CpNcclStage cp_nccl_tests_stage(const char *line)
{
    CpNcclStage stage;
    find_stage(line, &stage);
    return stage;
}

static const char *find_start(const char *line)
{
    CpNcclStage stage;
    return find_stage(line, &stage);
}

static const char *find_failure(const char *line)
{
    static const char *const kinds[] = {"NCCL failure", "CUDA failure", "HIP failure", "timeout"};
    const char *test = strstr(line, ": Test ");
    for (gsize i = 0; test && i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(test + strlen(": Test "), kinds[i]))
            return kinds[i];
    return NULL;
}

static gboolean reports_failure(const char *line)
{
    return find_failure(line) != NULL;
}

static void begin_run(CpLog *log)
{
    cp_log_begin_run(log, "nccl-tests", "nccl");
    *(State *)log->state = (State){0};
}

static void take_banner(CpRun *run, const char *line)
{
    static const char *const settings[][2] = {
        {"warmup iters:", "warmup_iters"}, {"agg iters:", "agg_iters"}, {"validation:", "check"},
        {"graph:", "cudagraph"},           {"unalign:", "unalign"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *value = cp_text_word_after(line, settings[i][0]);
        cp_nccl_set_setting(run, settings[i][1], value);
    }
    const char *after_warmup = cp_text_after(line, "warmup iters:");
    g_autofree char *iterations = after_warmup ? cp_text_word_after(after_warmup, "iters:") : NULL;
    cp_nccl_set_setting(run, "iters", iterations);
}

static gint64 integer_after(const char *line, const char *marker)
{
    const char *digits = cp_text_after(line, marker);
    return digits && g_ascii_isdigit(*digits) ? g_ascii_strtoll(digits, NULL, 10) : -1;
}

static void take_name(CpLog *log, const char *line, const char *marker)
{
    g_autofree char *program = cp_log_read_name(log, line, marker);
    if (program)
        cp_nccl_set_benchmark(log->run, program);
}

static void take_stage(CpLog *log, CpNcclStage stage, char *line)
{
    State *state = log->state;
    if (!log->run || stage <= state->stage)
        begin_run(log);
    state->stage = stage;
    if (stage == CP_NCCL_VERSION) {
        cp_log_take_fact(log, line, "version ", "info.tool_version");
        cp_nccl_set_version(log->run, integer_after(line, "nccl-library="));
    } else if (stage == CP_NCCL_NAME) {
        take_name(log, line, "starting:");
    } else if (stage == CP_NCCL_BANNER) {
        take_banner(log->run, line);
    } else if (stage == CP_NCCL_HEADER) {
        cp_nccl_table_open(&state->table, log, line);
    }
}

/* #  Rank  0 Group  0 Pid 123 on host device  0 [0000:c3:00] NVIDIA H100 80GB HBM3 */
static void take_rank(CpLog *log, char *line)
{
    g_autofree char *host = cp_text_word_after(line, " on ");
    char *gpu = strchr(line, ']');
    gint64 rank = integer_after(line, "Rank");
    if (!host || !gpu || rank < 0 || strpbrk(host, ":[") || cp_log_has_intruder(line)) {
        ((State *)log->state)->lost_rank = TRUE;
        cp_log_doubt_labels(log, "other text runs into the list of ranks");
        return;
    }
    cp_roster_add(log->roster, rank, integer_after(line, " Group "), host, g_strstrip(++gpu));
    if (g_str_equal(gpu, "host memory")) { /* ours, without its #@ lines */
        cp_run_set_text(&log->run->tool, "commsperf");
        cp_run_set_text(&log->run->backend, "mpi");
    }
    if (g_str_has_prefix(gpu, "AMD ") || strstr(gpu, "Instinct"))
        cp_nccl_become_rccl(log->run);
}

/* NCCL version 2.9.9+cuda11.2 */
static void take_library(CpLog *log, const char *line, const char *marker)
{
    const char *version = cp_text_after(line, marker);
    if (!version || !g_ascii_isdigit(version[strspn(version, ": ")]))
        return;
    version += strspn(version, ": ");
    g_autofree char *number = g_strndup(version, strspn(version, "0123456789."));
    cp_fields_set(log->run->fields, "info.nccl_version", number);
    cp_log_take_fact(log, version, "+cuda", "info.cuda_version");
}

static void take_footer(CpLog *log, const char *line)
{
    State *state = log->state;
    cp_nccl_table_close(&state->table, log, TRUE);
    state->stage = CP_NCCL_HEADER;
    state->passed = strstr(line, " OK") != NULL;
    gboolean failed = strstr(line, "FAILED") || integer_after(line, ":") > 0;
    if (failed)
        cp_run_worsen(log->run, CP_STATUS_WRONG, "wrong values");
    log->ended = state->passed || failed;
}

static void take_failure(CpLog *log, const char *kind, char *line)
{
    State *state = log->state;
    /* After a good end, it is the next program's, which failed before its first line. */
    if (!log->run || (log->ended && log->run->status == CP_STATUS_OK)) {
        begin_run(log);
        state->stage = CP_NCCL_HEADER;
    }
    g_autofree char *detail = g_strndup(line, 300);
    cp_run_worsen(log->run, g_str_equal(kind, "timeout") ? CP_STATUS_TIMEOUT : CP_STATUS_FAILED,
                  g_strstrip(detail));
}

/* Either piece of one that other output has split counts too. */
static gboolean is_of_rank(const char *line)
{
    return *line == '#' ? strstr(line, " Rank ") != NULL
                        : strstr(line, " Pid ") && strstr(line, " on ") && strstr(line, " device ");
}

static void take_remark(CpLog *log, char *line)
{
    State *state = log->state;
    if (strstr(line, "Out of bounds values")) {
        take_footer(log, line);
    } else if (strstr(line, "Avg bus bandwidth") && strstr(line, "FAILED")) {
        cp_run_worsen(log->run, CP_STATUS_FAILED, "the average bus bandwidth missed its floor");
    } else if (strstr(line, "Collective test concluded:") && !log->run->benchmark) {
        take_name(log, line, "concluded:");
    } else if (log->ended) {
        return;
    } else if (state->stage < CP_NCCL_HEADER && is_of_rank(line)) {
        take_rank(log, line);
    } else if (*line == '#' && strstr(line, "(B)")) {
        cp_nccl_table_take_units(&state->table, log, line);
    } else if (*line == '#' && strstr(line, "in-place")) {
        state->table.in_place_only = !strstr(line, "out-of-place");
    } else if (strstr(line, "Reducing maxBytes")) {
        cp_run_warn(log->run, g_strchomp(line + strspn(line, "# ")));
    } else if (strstr(line, "cl-tests: Version") || strstr(line, "RCCL version")) {
        cp_nccl_become_rccl(log->run);
        cp_log_take_fact(log, line, ": Version", "info.tool_version");
        take_library(log, line, "RCCL version");
    } else if (strstr(line, "NCCL INFO Using network ")) {
        g_autofree char *network = g_strndup(cp_text_after(line, "Using network "), 40);
        cp_fields_set(log->run->fields, "info.network", g_strchomp(network));
    } else {
        take_library(log, line, "NCCL version");
    }
}

static void take(CpLog *log, char *line)
{
    State *state = log->state;
    gboolean is_row = g_ascii_isdigit(*line) && state->table.count;
    if (!is_row || strchr(line, ':')) {
        CpNcclStage stage = cp_nccl_tests_stage(line);
        const char *failure = find_failure(line);
        if (stage != CP_NCCL_NO_STAGE) {
            take_stage(log, stage, line);
            return;
        }
        if (failure)
            take_failure(log, failure, line);
        else if (log->run)
            take_remark(log, line);
    }
    if (is_row && state->table.count)
        cp_nccl_table_take(&state->table, log, line);
    else
        cp_nccl_table_take_other(&state->table, log, line);
}

static void forget_check(CpMeasurement *row, G_GNUC_UNUSED gconstpointer data)
{
    row->wrong = CP_NO_INTEGER;
}

static void close_run(CpLog *log)
{
    State *state = log->state;
    cp_nccl_table_close(&state->table, log, FALSE);
    if (state->lost_rank) { /* what is left would give too small a scale */
        cp_roster_free(log->roster);
        log->roster = cp_roster_new();
    }
    /* Old tables give the largest deviation, and only the footer says that it was small enough. */
    if (state->table.has_deviations && !state->passed)
        cp_run_change_rows(log->run, forget_check, NULL);
    if (log->ended && cp_rows_count(log->run->rows) == 0)
        cp_run_worsen(log->run, CP_STATUS_TRUNCATED, "its table is missing");
}

const CpDialect cp_dialect_nccl_tests = {
    .state_bytes = sizeof(State),
    .find_start = find_start,
    .reports_failure = reports_failure,
    .take = take,
    .close = close_run,
};
