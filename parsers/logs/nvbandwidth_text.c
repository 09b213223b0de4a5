/* The text of nvbandwidth. */
#include "config.h"

#include "parsers/logs/log.h"
#include "parsers/nvbandwidth.h"
#include "results/number.h"

enum { MOST_COLUMNS = 4096 };

typedef struct {
    char test[128];        /* empty between tests */
    char description[256]; /* empty between matrices */
    int columns;           /* 0 until the line of their numbers */
    gboolean has_matrix;   /* under this test's name */
} State;

static const char *find_test(const char *line)
{
    const char *start = strstr(line, "Running ");
    const char *name = start ? start + strlen("Running ") : "";
    gsize length = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
    gboolean is_name =
        length > 5 && name[length] == '.' && !*cp_text_skip_blanks(name + length + 1);
    return is_name && (strstr(name, "_ce.") || strstr(name, "_sm.") || strstr(name, "local_copy."))
               ? start
               : NULL;
}

static const char *find_banner(const char *line)
{
    return strstr(line, "nvbandwidth Version:");
}

static const char *find_start(const char *line)
{
    const char *start = find_banner(line);
    return start ? start : find_test(line);
}

static void take_numbers(CpLog *log, char *line)
{
    State *state = log->state;
    g_autofree char **words = g_new(char *, MOST_COLUMNS + 1);
    gint64 row;
    gboolean has_figures = cp_log_find_figures(line, state->columns) != NULL;
    int count = cp_text_split(line, words, MOST_COLUMNS + 1);
    if (!cp_number_read_integer(words[0], &row)) {
        if (has_figures)
            cp_log_drop_overrun_row(log);
        return;
    }
    if (state->columns == 0) {
        gint64 last;
        if (count <= MOST_COLUMNS && cp_number_read_integer(words[count - 1], &last))
            state->columns = count;
        else
            cp_log_drop_table(log, "its header is missing or garbled");
        state->description[0] = state->columns ? state->description[0] : '\0';
        return;
    }
    gboolean readable = count == state->columns + 1 && cp_log_line_is_whole(log);
    for (int i = 1; readable && i < count; i++)
        readable = cp_nvbandwidth_add_cell(log->run, state->test, state->description, row, i - 1,
                                           words[i]);
    if (!readable)
        cp_log_drop_row(log, log->text->line, "it is cut short or garbled");
}

/* "Device 0: NAME (PCI address)", or "Process 0 (host): device 0: NAME (PCI address)" */
static void take_device(CpLog *log, const char *line)
{
    const char *device = strcasestr(line, "device "),
               *model = device ? cp_text_after(device, ":") : NULL;
    if (!model)
        return;
    const char *host = g_str_has_prefix(line, "Process ") ? cp_text_after(line, "(") : NULL;
    g_autofree char *gpu = g_strchomp(g_strndup(model, strcspn(model, "(")));
    g_autofree char *name = host ? g_strndup(host, strcspn(host, ")")) : NULL;
    cp_roster_add(log->roster, host ? g_ascii_strtoll(line + strlen("Process "), NULL, 10) : -1, -1,
                  name, gpu);
}

static void take_description(CpLog *log, const char *line)
{
    State *state = log->state;
    gboolean is_further_part = strstr(line, "2 bandwidth") || strstr(line, "Total bandwidth");
    gboolean is_named = state->test[0] && (!state->has_matrix || is_further_part);
    state->has_matrix = TRUE;
    state->description[0] = '\0';
    state->columns = 0;
    log->ended = log->table_was_dropped = FALSE;
    if (!is_named) {
        state->test[0] = '\0';
        cp_log_drop_table(log, "the name of its test is missing or garbled");
    } else if (!cp_nvbandwidth_has_unit(line)) {
        cp_log_drop_table(log, "its unit is unknown");
    } else {
        g_strlcpy(state->description, line, sizeof state->description);
    }
}

/* Older versions have no last line, so a run counts as ended between its tests. */
static void take_remark(CpLog *log, char *line)
{
    State *state = log->state;
    if (g_str_has_prefix(line, "SUM ")) {
        if (log->ended && cp_log_find_figures(line, 1)) /* a further matrix went unseen */
            cp_log_drop_table(log, "its header is missing or garbled");
        state->description[0] = '\0';
        log->ended = TRUE;
    } else if (g_str_has_prefix(line, "Waived")) {
        cp_nvbandwidth_add_waived(log->run,
                                  state->test[0] && !state->has_matrix ? state->test : NULL);
        state->test[0] = '\0';
        log->ended = TRUE;
    } else if (g_str_has_prefix(line, "mem") &&
               (strstr(line, " bandwidth") || strstr(line, " latency"))) {
        take_description(log, line);
    } else if (g_str_has_prefix(line, "ERROR") || strstr(line, "[CUDA_ERROR") ||
               strstr(line, "ASSERT in")) {
        cp_run_worsen(log->run, CP_STATUS_FAILED, g_strchomp(line));
    } else if (g_str_has_prefix(line, "Device ") || g_str_has_prefix(line, "Process ")) {
        take_device(log, line);
    } else if (g_str_has_prefix(line, "CUDA Runtime Version:")) {
        cp_nvbandwidth_set_cuda_version(log->run, g_ascii_strtoll(strchr(line, ':') + 1, NULL, 10));
    } else if (g_str_has_prefix(line, "Driver Version:")) {
        cp_log_take_fact(log, line, ":", "info.driver_version");
    } else if (state->description[0] && cp_log_find_figures(line, state->columns)) {
        cp_log_drop_overrun_row(log);
    } else if (!state->description[0]) {
        cp_log_drop_headless_row(log, line);
    }
}

static void take(CpLog *log, char *line)
{
    State *state = log->state;
    const char *test = find_test(line);
    if (find_banner(line) || (test && !log->run)) {
        cp_log_begin_run(log, "nvbandwidth", "cuda")->benchmark = g_strdup("memcpy");
        cp_log_take_fact(log, line, "Version:", "info.tool_version");
        *state = (State){0};
    }
    if (test) {
        test += strlen("Running ");
        *state = (State){0};
        g_strlcpy(state->test, test, MIN(strcspn(test, ".") + 1, sizeof state->test));
        log->ended = log->table_was_dropped = FALSE;
    } else if (g_ascii_isdigit(*line) && state->description[0]) {
        take_numbers(log, line);
    } else if (log->run) {
        take_remark(log, line);
    }
}

const CpDialect cp_dialect_nvbandwidth = {
    .state_bytes = sizeof(State), .find_start = find_start, .take = take};
