/* The `#@` lines of our own benchmarks. */
#include "config.h"

#include "parsers/events.h"
#include "parsers/json.h"
#include "parsers/logs/log.h"
#include "parsers/logs/nccl_tests.h"

enum { MOST_WORDS = 256 };

typedef struct {
    CpEvents events;
    char *columns_line; /* holds the texts of `columns` */
    CpWord columns[MOST_WORDS];
    int column_count;
    CpNcclStage stage; /* of the table for people, which is that of nccl-tests */
} State;

/* The others stand in for a `begin` that was lost. */
static const char *find_start(const char *line)
{
    const char *start = strstr(line, "#@ begin ");
    start = start ? start : strstr(line, "#@ facts ");
    return start ? start : strstr(line, "#@ columns ");
}

static gboolean imitates(CpLog *log, const char *line)
{
    State *state = log->state;
    CpNcclStage stage = cp_nccl_tests_stage(line);
    gboolean in_order = stage > MAX(state->stage, CP_NCCL_VERSION) || stage == CP_NCCL_HEADER;
    state->stage = MAX(state->stage, stage);
    return in_order && !log->ended;
}

/* Decodes the value at *at in place, and moves past it. FALSE if its quotes do not close. */
static gboolean take_value(char **at, const char **value)
{
    char *start = *at;
    if (*start != '"') {
        while (**at && !cp_text_is_blank(**at))
            ++*at;
        if (**at)
            *(*at)++ = '\0';
        *value = start[0] == '-' && !start[1] ? NULL : start;
        return TRUE;
    }
    json_error_t error;
    g_autoptr(json_t) string = json_loads(start, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    if (!string)
        return FALSE;
    *at += error.position;
    *value = memcpy(start, json_string_value(string), json_string_length(string) + 1);
    return TRUE;
}

/* A bare word has no name. Returns the count, or -1 for a line that is garbled. */
static int split_words(char *at, CpWord *words, int room)
{
    int count = 0;
    for (; *(at = cp_text_skip_blanks(at)); count++) {
        if (count == room)
            return -1;
        char *end = at;
        while (*end && *end != '=' && *end != '"' && !cp_text_is_blank(*end))
            end++;
        words[count].name = *end == '=' ? at : NULL;
        if (*end == '=') {
            *end = '\0';
            at = end + 1;
        }
        if (!take_value(&at, &words[count].value))
            return -1;
    }
    return count;
}

/* Names the bare values after the `columns` line, and adds its shared cells. */
static int complete_row(const State *state, CpWord *words, int count)
{
    int next = 0, total = count;
    for (int i = 0; i < state->column_count; i++) {
        const CpWord *column = &state->columns[i];
        if (column->name)
            words[total++] = *column;
        else if (next < count && !words[next].name && column->value)
            words[next++].name = column->value;
        else
            return -1;
    }
    return total;
}

static void take_columns(State *state, const char *rest)
{
    g_free(state->columns_line);
    state->columns_line = g_strdup(rest);
    int count = split_words(state->columns_line, state->columns, MOST_WORDS);
    state->column_count = MAX(count, 0);
}

/* It may have been a row, or the columns of the rows to come, which must not get the old ones. */
static void drop_unknown_line(CpLog *log, const char *kind)
{
    if (!log->run || log->ended || !cp_log_line_is_whole(log))
        return;
    cp_log_drop_row(log, log->text->line, "other text splits the start of its line");
    cp_reading_mark_incomplete(log->run);
    if (!g_str_has_prefix(kind, "ro"))
        take_columns(log->state, "");
}

static void take(CpLog *log, char *line)
{
    State *state = log->state;
    char *kind = (char *)cp_text_after(line, "#@ ");
    if (!kind) {
        if (g_str_has_prefix(line, "#@") || g_str_has_prefix(line, "@ "))
            drop_unknown_line(log, cp_text_skip_blanks(line + 2));
        return;
    }
    char *rest = kind + strcspn(kind, " \t");
    if (*rest)
        *rest++ = '\0';
    if (kind[strspn(kind, G_CSET_a_2_z "_")]) {
        drop_unknown_line(log, kind);
        return;
    }
    gboolean is_row = strcmp(kind, "row") == 0;
    gboolean is_columns = strcmp(kind, "columns") == 0;
    /* After a failure, the other ranks may go on printing for a while. */
    gboolean ended_well = log->ended && log->run->status == CP_STATUS_OK;
    if (strcmp(kind, "begin") == 0) {
        cp_log_begin_run(log, "commsperf", NULL);
    } else if (!log->run || (ended_well && (is_columns || strcmp(kind, "facts") == 0))) {
        cp_log_begin_run(log, "commsperf", NULL);
        cp_log_doubt_labels(log, "its first line is missing or garbled");
    }
    if (is_columns) {
        take_columns(state, rest);
        return;
    }

    CpWord words[2 * MOST_WORDS];
    int count = split_words(rest, words, MOST_WORDS);
    if (is_row && count >= 0)
        count = complete_row(state, words, count);
    for (int i = 0; i < count; i++)
        count = words[i].name ? count : -1;
    gboolean usable = count >= 0 && (cp_log_line_is_whole(log) || strcmp(kind, "end") == 0);
    if (is_row && log->ended) {
        cp_log_drop_row(log, log->text->line, "it comes after the end of its run");
    } else if (usable) {
        cp_events_apply(&state->events, log->run, kind, words, (gsize)count, log->reading,
                        log->text->line);
        log->ended = state->events.ended;
    } else if (is_row || strcmp(kind, "provisional") == 0) {
        cp_log_drop_row(log, log->text->line, "it is cut short or garbled");
        if (is_row)
            cp_reading_mark_incomplete(log->run);
    } else if (!log->ended) {
        cp_log_doubt_labels(log, "this line is garbled");
    }
}

static void close_run(CpLog *log)
{
    State *state = log->state;
    cp_events_close(&state->events, log->run);
    g_clear_pointer(&state->columns_line, g_free);
    state->column_count = 0;
    state->stage = CP_NCCL_NO_STAGE;
}

const CpDialect cp_dialect_commsperf = {
    .state_bytes = sizeof(State),
    .find_start = find_start,
    .imitates = imitates,
    .take = take,
    .close = close_run,
};
