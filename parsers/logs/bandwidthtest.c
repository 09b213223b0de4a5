/* The bandwidthTest sample of CUDA. */
#include "config.h"

#include "parsers/logs/columns.h"
#include "results/number.h"

enum { SHORTEST_EXACT_US = 100 }; /* --csv rounds its times to 10 us */

typedef struct {
    const char *direction;
    gboolean has_direction, has_memory; /* since the last header */
    gboolean pageable, in_megabytes, said_megabytes;
    CpColumns table;
} State;

static const CpColumnTitle titles[] = {
    {"TransferSize(Bytes)", "size_bytes", 0},
    {"Bandwidth(GB/s)", "algbw_gb_s", 1},
    {"Bandwidth(MB/s)", "algbw_gb_s", 1},
    {0},
};

static const char *const directions[][3] = {{"Host to Device", "-H2D", "h2d"},
                                            {"Device to Host", "-D2H", "d2h"},
                                            {"Device to Device", "-D2D", "d2d"}};

static const char *find_csv_row(const char *line)
{
    const char *row = strstr(line, "bandwidthTest-");
    return row && strstr(row, ", Bandwidth = ") ? row : NULL;
}

/* Host to Device Bandwidth, 1 Device(s) */
static const char *find_title(const char *line)
{
    const char *end = strstr(line, " Bandwidth, ");
    for (gsize i = 0; end && strstr(end, "Device(s)") && i < G_N_ELEMENTS(directions); i++)
        if (strstr(line, directions[i][0]))
            return strstr(line, directions[i][0]);
    return NULL;
}

static const char *find_start(const char *line)
{
    const char *start = strstr(line, "[CUDA Bandwidth Test]");
    start = start ? start : find_csv_row(line);
    return start ? start : find_title(line);
}

static void add_row(CpLog *log, CpMeasurement *row)
{
    State *state = log->state;
    g_autofree char *note = NULL;
    if (state->in_megabytes) {
        char printed[CP_NUMBER_ROOM + 1];
        *cp_number_write_real(printed, row->algbw_gb_s) = '\0';
        note = g_strconcat(printed, " MB/s as printed", NULL);
        row->note = note;
        row->algbw_gb_s = NAN;
    }
    if (state->in_megabytes && !state->said_megabytes) {
        state->said_megabytes = TRUE;
        cp_reading_note(log->reading, log->text->line,
                        "bandwidths are kept in the column note only: this MB is 1,024,000 or "
                        "1,048,576 bytes, depending on the build");
    }
    gboolean within_gpu = g_strcmp0(state->direction, "d2d") == 0;
    g_autofree char *direction =
        g_strconcat(state->direction, state->pageable && !within_gpu ? "-pageable" : NULL, NULL);
    row->direction = direction;
    row->busbw_gb_s = row->algbw_gb_s;
    row->algbw_gb_s /= within_gpu ? 2 : 1; /* it counts each byte as read and as written */
    cp_rows_add(log->run->rows, row);
}

static void find_direction(State *state, const char *line)
{
    for (gsize i = 0; i < G_N_ELEMENTS(directions); i++)
        if (strstr(line, directions[i][0]) || strstr(line, directions[i][1]))
            state->direction = directions[i][2];
}

/* bandwidthTest-D2H-Pinned, Bandwidth = 0.4 GB/s, Time = 0.00000 s, Size = 1000 bytes, ... */
static void take_csv_row(CpLog *log, const char *line)
{
    State *state = log->state;
    g_autofree char *rate = cp_text_word_after(line, "Bandwidth =");
    g_autofree char *seconds = cp_text_word_after(line, "Time =");
    g_autofree char *size = cp_text_word_after(line, "Size =");
    CpMeasurement row = cp_measurement_empty();
    state->in_megabytes = strstr(line, " MB/s,") != NULL;
    if (!rate || !seconds || !size || !strstr(line, " bytes") ||
        !(state->in_megabytes || strstr(line, " GB/s,")) ||
        !cp_number_read_real(rate, &row.algbw_gb_s) ||
        !cp_number_read_real(seconds, &row.time_us) ||
        !cp_number_read_integer(size, &row.size_bytes)) {
        cp_log_drop_row(log, log->text->line, "it is cut short, or has an unknown unit");
        return;
    }
    row.time_us = cp_number_tidy(row.time_us * 1e6);
    row.time_us = row.time_us >= SHORTEST_EXACT_US && isfinite(row.time_us) ? row.time_us : NAN;
    state->pageable = strstr(line, "-Paged") != NULL;
    find_direction(state, line);
    add_row(log, &row);
}

static void take_header(CpLog *log, const char *line)
{
    State *state = log->state;
    state->in_megabytes = strstr(line, "MB/s") != NULL;
    cp_columns_open(&state->table, log, line, titles);
    if (!state->has_direction || !state->has_memory) {
        cp_log_drop_table(log, "its direction or kind of memory is missing or garbled");
        state->table.count = 0;
    }
    state->has_direction = state->has_memory = FALSE;
}

static void take(CpLog *log, char *line)
{
    State *state = log->state;
    gboolean is_banner = strstr(line, "[CUDA Bandwidth Test]") != NULL;
    CpMeasurement row;
    if (is_banner || ((!log->run || log->ended) && find_start(line))) {
        cp_log_begin_run(log, "bandwidthtest", "cuda")->benchmark = g_strdup("memcpy");
        *state = (State){0};
    }
    if (!log->run || log->ended)
        return;
    if (find_csv_row(line)) {
        take_csv_row(log, line);
    } else if (g_ascii_isdigit(*line)) {
        if (cp_columns_read(&state->table, log, line, &row))
            add_row(log, &row);
    } else if (g_str_has_prefix(line, "Transfer Size")) {
        take_header(log, line);
    } else if (strstr(line, "PAGEABLE Memory Transfers") ||
               strstr(line, "PINNED Memory Transfers")) {
        state->has_memory = TRUE;
        state->pageable = strstr(line, "PAGEABLE") != NULL;
    } else if (find_title(line)) {
        find_direction(state, line);
        state->has_direction = TRUE;
        state->table.count = 0;
        log->table_was_dropped = FALSE;
    } else if (g_str_has_prefix(line, "Device ") && strchr(line, ':')) {
        cp_roster_add(log->roster, -1, -1, NULL, g_strstrip(strchr(line, ':') + 1));
    } else if (strstr(line, "Result = FAIL") || strstr(line, "CUDA error at ")) {
        cp_run_worsen(log->run, CP_STATUS_FAILED, g_strchomp(line));
        log->ended = TRUE;
    } else if (cp_log_find_figures(line, state->table.count)) {
        cp_log_drop_overrun_row(log);
    } else {
        log->ended = strstr(line, "Result = PASS") != NULL;
    }
}

const CpDialect cp_dialect_bandwidthtest = {
    .state_bytes = sizeof(State), .find_start = find_start, .take = take};
