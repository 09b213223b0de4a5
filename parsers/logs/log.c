#include "config.h"
#include "parsers/logs/log.h"

#include "parsers/formats.h"
#include "parsers/logs/prefix.h"
#include "results/number.h"

enum { LONGEST_DETAIL = 300, MOST_LABELS = 65536 };

extern const CpDialect cp_dialect_commsperf, cp_dialect_nccl_tests, cp_dialect_osu, cp_dialect_imb;
extern const CpDialect cp_dialect_nvbandwidth, cp_dialect_bandwidthtest;

static const CpDialect *const dialects[] = {
    &cp_dialect_commsperf,
    &cp_dialect_nccl_tests,
    &cp_dialect_osu,
    &cp_dialect_imb,
    &cp_dialect_nvbandwidth,
    &cp_dialect_bandwidthtest,
    NULL,
};

/* How launchers and schedulers say that a program did not end by itself. */
static const struct {
    const char *text, *and_text;
    CpStatus status;
} troubles[] = {
    {"*** ", " CANCELLED AT ", CP_STATUS_TRUNCATED},
    {"srun: ", "Job step aborted", CP_STATUS_TRUNCATED},
    {"PBS: job killed", "", CP_STATUS_TRUNCATED},
    {"TERM_RUNLIMIT", "", CP_STATUS_TRUNCATED},
    {"srun: ", "forcing job termination", CP_STATUS_TRUNCATED},
    {"time limit for job execution", "has been reached", CP_STATUS_TRUNCATED},
    {"srun: error: ", " task", CP_STATUS_FAILED},
    {"slurmstepd", "oom", CP_STATUS_FAILED},
    {"BAD TERMINATION OF", "", CP_STATUS_FAILED},
    {" exited ", "with non-zero status", CP_STATUS_FAILED},
    {" exited ", "on signal", CP_STATUS_FAILED},
    {"rank ", " died from signal ", CP_STATUS_FAILED},
    {"rank ", " exited with code ", CP_STATUS_FAILED},
    {"flux-job: task(s) ", "", CP_STATUS_FAILED},
    {"line ", " Killed ", CP_STATUS_FAILED},
    {"Caught signal ", "", CP_STATUS_FAILED},
    {"Segmentation fault", "", CP_STATUS_FAILED},
    {"(core dumped)", "", CP_STATUS_FAILED},
    {"*** ", "Process received signal", CP_STATUS_FAILED},
    {"*** ", "An error occurred in MPI", CP_STATUS_FAILED},
    {"Fatal error in ", "MPI", CP_STATUS_FAILED},
    {"MPI_ABORT was invoked", "", CP_STATUS_FAILED},
    {"called MPI_Abort", "", CP_STATUS_FAILED},
};

/* What is most often printed while a benchmark is in the middle of a line. */
static const char *const intruders[] = {" NCCL INFO ", " NCCL WARN ",
                                        "srun: ", "slurmstepd: ", " UCX  "};

typedef struct {
    CpReading *reading;
    CpText *text;
    CpPrefix prefix;
    GPtrArray *logs; /* the last one takes the lines of processes that have none of their own */
    GHashTable *by_label;
    guint untroubled; /* the logs from here on have yet to hear of trouble */
} Scanner;

CpRun *cp_log_begin_run(CpLog *log, const char *tool, const char *backend)
{
    cp_log_close_run(log);
    log->run = cp_run_new();
    log->run->status = CP_STATUS_OK;
    log->run->tool = g_strdup(tool);
    log->run->backend = g_strdup(backend);
    log->roster = cp_roster_new();
    return log->run;
}

/* Either the program crashed on its way out, or the next one before its first line. The figures
 * stand in both cases, and the failure must show. */
static void add_late_failure(CpLog *log)
{
    g_autoptr(CpRun) run = cp_run_new();
    run->tool = g_strdup(log->run->tool);
    run->status = CP_STATUS_FAILED;
    run->detail = g_strconcat("after the end of the run before: ", log->trouble, NULL);
    cp_reading_add_run(log->reading, run);
}

void cp_log_close_run(CpLog *log)
{
    CpRun *run = log->run;
    if (!run)
        return;
    if (log->dialect->close)
        log->dialect->close(log);
    cp_roster_apply(log->roster, run);
    gboolean late_failure = FALSE;
    if (!log->ended && log->trouble)
        cp_run_worsen(run, log->trouble_status, log->trouble);
    else if (!log->ended)
        cp_reading_mark_cut(run);
    else if (log->trouble && !log->trouble_came_late && run->status == CP_STATUS_OK)
        cp_run_warn(run, log->trouble);
    else if (log->trouble && log->trouble_status == CP_STATUS_FAILED)
        late_failure = !cp_status_is_failure(run->status);
    cp_reading_add_run(log->reading, run);
    if (late_failure)
        add_late_failure(log);

    g_clear_pointer(&log->run, cp_run_unref);
    g_clear_pointer(&log->roster, cp_roster_free);
    g_clear_pointer(&log->trouble, g_free);
    log->ended = log->size_was_split = log->table_was_dropped = FALSE;
}

void cp_log_drop_row(CpLog *log, guint64 line, const char *cause)
{
    cp_reading_note(log->reading, line, "a row is left out: %s", cause);
    if (log->run)
        cp_run_warn(log->run, "some rows of its log could not be read");
}

void cp_log_drop_table(CpLog *log, const char *cause)
{
    if (log->table_was_dropped || !cp_log_line_is_whole(log))
        return;
    log->table_was_dropped = TRUE;
    cp_reading_fail(log->reading, log->text->line, "a table is left out, as %s", cause);
    cp_run_worsen(log->run, CP_STATUS_TRUNCATED, "a table of its log could not be read");
}

void cp_log_drop_headless_row(CpLog *log, const char *line)
{
    if (!log->run || log->ended || !g_ascii_isdigit(*line))
        return;
    g_autofree char *copy = g_strdup(line);
    if (cp_log_find_figures(line, cp_text_split(copy, NULL, 0)))
        cp_log_drop_table(log, "its header is missing or garbled");
}

void cp_log_doubt_labels(CpLog *log, const char *cause)
{
    if (!cp_log_line_is_whole(log) || log->doubted_line == log->text->line)
        return;
    log->doubted_line = log->text->line;
    cp_reading_note(log->reading, log->text->line, "a run may lack labels, as %s", cause);
    if (log->run)
        cp_run_warn(log->run, "some labels in its log could not be read");
}

gboolean cp_log_has_intruder(const char *line)
{
    for (gsize i = 0; i < G_N_ELEMENTS(intruders); i++)
        if (strstr(line, intruders[i]))
            return TRUE;
    return FALSE;
}

char *cp_log_read_name(CpLog *log, const char *line, const char *marker)
{
    const char *name = cp_text_after(line, marker);
    gsize length = strcspn(name, " \t:[");
    if (length > 0 && !*cp_text_skip_blanks(name + length) && cp_log_line_is_whole(log))
        return g_strndup(name, length);
    cp_log_doubt_labels(log, "other text runs into the benchmark's name");
    return NULL;
}

gboolean cp_log_is_verdict(const char *word)
{
    return g_strv_contains((const char *const[]){"N/A", "Pass", "Fail", NULL}, word);
}

const char *cp_log_find_figures(const char *line, int count)
{
    const char *at = strchr(line, '\0');
    for (; count > 0; count--) {
        while (at > line && cp_text_is_blank(at[-1]))
            at--;
        const char *end = at;
        while (at > line && !cp_text_is_blank(at[-1]))
            at--;
        g_autofree char *word = g_strndup(at, (gsize)(end - at));
        double figure;
        if (!cp_number_read_real(word, &figure) && !cp_log_is_verdict(word))
            return NULL;
    }
    return strchr(at, '.') ? at : NULL;
}

void cp_log_drop_overrun_row(CpLog *log)
{
    cp_log_drop_row(log, log->text->line, "other text runs into it");
}

gboolean cp_log_line_is_whole(const CpLog *log)
{
    return *log->text->ending != '\0';
}

const char *cp_log_find(const char *line, const char *marker)
{
    const char *found = strstr(line, marker), *before = found;
    if (!found)
        return NULL;
    while (before > line && cp_text_is_blank(before[-1]))
        before--;
    return before > line && before[-1] == '#' ? before - 1 : found;
}

gboolean cp_log_take_fact(CpLog *log, const char *line, const char *marker, const char *field)
{
    g_autofree char *word = cp_text_word_after(line, marker);
    if (word)
        cp_fields_set(log->run->fields, field, word);
    return word != NULL;
}

static void free_log(gpointer data)
{
    CpLog *log = data;
    cp_log_close_run(log);
    g_free(log->state);
    g_free(log);
}

static void close_logs(Scanner *scanner)
{
    g_hash_table_remove_all(scanner->by_label);
    g_ptr_array_set_size(scanner->logs, 0);
}

static CpLog *find_log(const Scanner *scanner, const char *label)
{
    CpLog *log = *label ? g_hash_table_lookup(scanner->by_label, label) : NULL;
    return log || scanner->logs->len == 0 ? log : scanner->logs->pdata[scanner->logs->len - 1];
}

static CpLog *give_turn(Scanner *scanner, const char *label, const CpDialect *dialect)
{
    CpLog *log = g_hash_table_lookup(scanner->by_label, label);
    if (!log) {
        /* Only labelled output can be interleaved. */
        if (!*label || g_hash_table_contains(scanner->by_label, ""))
            close_logs(scanner);
        log = g_new(CpLog, 1);
        *log = (CpLog){.reading = scanner->reading, .text = scanner->text};
        g_ptr_array_add(scanner->logs, log);
        g_hash_table_insert(scanner->by_label, g_strdup(label), log);
    }
    if (log->dialect != dialect) {
        cp_log_close_run(log);
        g_free(log->state);
        log->state = g_malloc0(dialect->state_bytes);
        log->dialect = dialect;
    }
    scanner->untroubled = 0;
    return log;
}

static void look_for_trouble(Scanner *scanner, const char *line)
{
    for (gsize i = 0; i < G_N_ELEMENTS(troubles) && scanner->untroubled < scanner->logs->len; i++) {
        const char *found = strstr(line, troubles[i].text);
        if (!found || !strstr(found, troubles[i].and_text))
            continue;
        for (; scanner->untroubled < scanner->logs->len; scanner->untroubled++) {
            CpLog *log = scanner->logs->pdata[scanner->untroubled];
            if (!log->run || log->trouble)
                continue;
            log->trouble = g_strstrip(g_strndup(found, LONGEST_DETAIL));
            log->trouble_status = troubles[i].status;
            log->trouble_came_late = log->ended;
        }
    }
}

/* Most lines are rows, which need none of the searches for other things. */
static gboolean is_plain_row(const char *text)
{
    if (!g_ascii_isdigit(*text))
        return g_str_has_prefix(text, "#@ row ") && !strchr(text + 1, '#') && !strchr(text, ':');
    for (; *text; text++)
        if (*text == '#' || *text == ':' || (*text >= 'A' && *text <= 'Z' && text[1] >= 'B'))
            return FALSE;
    return TRUE;
}

/* Sets *text to where the tool's own begins, if the line starts some tool's output. */
static CpLog *look_for_start(Scanner *scanner, char *line, CpLog *log, char **text)
{
    for (const CpDialect *const *dialect = dialects; *dialect; dialect++) {
        if (*dialect != &cp_dialect_commsperf && g_str_has_prefix(*text, "#@ "))
            break; /* our lines may quote anything */
        const char *start = (*dialect)->find_start(line);
        if (start && log && log->dialect != *dialect && log->dialect->imitates &&
            log->dialect->imitates(log, start))
            return log;
        if (start) {
            char label[CP_PREFIX_ROOM];
            cp_prefix_learn(&scanner->prefix, line, (gsize)(start - line));
            cp_prefix_label(line, cp_prefix_measure(&scanner->prefix, line), label);
            *text = line + (start - line);
            return give_turn(scanner, label, *dialect);
        }
        gboolean is_its_turn = log && log->dialect == *dialect;
        if (!is_its_turn && (*dialect)->reports_failure && (*dialect)->reports_failure(line))
            return give_turn(scanner, "", *dialect);
    }
    return log;
}

/* Whether the line is the first digits of a row, with "[host:12] ..." or "host:12 ..." after them.
 * A host's name may start with digits too, but a message is not indented. */
static gboolean splits_size(const CpLog *log, const char *text, gboolean indented)
{
    gsize digits = strspn(text, G_CSET_DIGITS);
    if (digits == 0 || text[digits] == '[')
        return digits > 0;
    g_autofree char *name = g_strndup(text, MIN(strcspn(text, ":"), LONGEST_DETAIL));
    if (cp_roster_has_host(log->roster, name))
        return FALSE;
    if (indented && g_ascii_isalpha(text[digits]))
        return TRUE;
    for (gsize i = 1; i <= digits && i < strlen(name); i++)
        if (cp_roster_has_host(log->roster, name + i))
            return TRUE;
    return FALSE;
}

static void scan_line(Scanner *scanner, char *line)
{
    cp_prefix_remove_styling(line);
    if (*line == '#' && !scanner->prefix.shape[strcspn(scanner->prefix.shape, ":]")])
        scanner->prefix.shape[0] = '\0'; /* it was some text before one line, and no prefix */
    gsize prefix_length = cp_prefix_measure(&scanner->prefix, line);
    char label[CP_PREFIX_ROOM];
    cp_prefix_label(line, scanner->logs->len > 1 ? prefix_length : 0, label);
    CpLog *log = find_log(scanner, label);

    char *text = cp_text_skip_blanks(line + prefix_length);
    gboolean indented = text > line + prefix_length + (prefix_length > 0);
    if (!is_plain_row(text)) {
        log = look_for_start(scanner, line, log, &text);
        if (!g_str_has_prefix(text, "#@ "))
            look_for_trouble(scanner, line);
        cp_prefix_blank_tags(text);
    }
    if (!log)
        return;
    text = cp_text_skip_blanks(text);
    if (log->size_was_split && g_ascii_isdigit(*text) && !strchr(text, ':')) {
        log->size_was_split = FALSE;
        cp_log_drop_row(log, log->text->line, "other text splits its size");
        return;
    }
    log->size_was_split |=
        strchr(text, ':') && log->run && !log->ended && splits_size(log, text, indented);
    gboolean is_invaded = *text == '#' && text[1] != '@' && cp_log_has_intruder(text);
    log->dialect->take(log, text);
    if (is_invaded && !log->ended)
        cp_log_doubt_labels(log, "other text runs into this line");
}

static void read_log(CpText *text, CpReading *reading)
{
    Scanner scanner = {.reading = reading,
                       .text = text,
                       .logs = g_ptr_array_new_with_free_func(free_log),
                       .by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (char *line; scanner.logs->len <= MOST_LABELS && (line = cp_text_line(text));)
        scan_line(&scanner, line);
    if (scanner.logs->len > MOST_LABELS)
        cp_reading_fail(reading, text->line,
                        "the rest is left out: more than the limit of %d processes print results",
                        MOST_LABELS);
    g_hash_table_unref(scanner.by_label);
    g_ptr_array_unref(scanner.logs);
}

const CpFormat cp_format_log = {.read = read_log};
