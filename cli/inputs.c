#include "config.h"
#include "cli/inputs.h"

#include <unistd.h>

#include "cli/command.h"
#include "core/collective.h"
#include "core/suggest.h"
#include "parsers/batch.h"
#include "parsers/formats.h"
#include "results/cells.h"
#include "results/identity.h"
#include "results/outfile.h"
#include "store/history.h"

enum { MOST_WORKERS = 64, FLAG_ROOM = 10 };

struct CpInputs {
    CpWords typed, assumed;
    gint64 workers;
    bool hide_progress, stop_on_error;
    CpFlag flags[FLAG_ROOM];
    gboolean stopped;
};

/* One call's work. Workers read inputs ahead, and the caller's thread hands them on in order. */
typedef struct {
    CpInputs *inputs;
    CpSeen *seen;
    const CpRun *assumed;
    guint64 repeated_runs;
    GMutex lock;
    GCond progress;
} Work;

typedef struct {
    CpInput input; /* first, so that cp_input_feed finds the rest */
    const char *operand;
    guint number;
    Work *work;
    const CpSink *sink;
    gboolean ready;
    CpBatch *batch; /* of a path; a database has the next three */
    CpUrl *url;
    CpBacklog *history;
    GError *error;
} Item;

CpInputs *cp_inputs_new(void)
{
    CpInputs *inputs = g_new0(CpInputs, 1);
    inputs->workers = MIN(g_get_num_processors(), 8);
    const CpFlag flags[FLAG_ROOM] = {
        {"input", 'i', "[TYPE:]PATH", "another input; its content decides how it is read",
         .list = &inputs->typed},
        {"assume", 0, "COLUMN=VALUE",
         "fill what a log does not say: benchmark, ranks, env.NAME, ...", .list = &inputs->assumed},
        {"max-workers", 0, "N", "inputs to read at once (default: the cores, up to 8)",
         .integer = &inputs->workers, .min = 1},
        {"show-progress", 'p', NULL, "show progress, if stderr is a terminal (default)",
         .clear = &inputs->hide_progress},
        {"hide-progress", 'P', NULL, "do not", .set = &inputs->hide_progress},
        {"continue-on-error", 'c', NULL, "go on after an unreadable input (default)",
         .clear = &inputs->stop_on_error},
        {"stop-on-error", 'C', NULL, "stop at the first one", .set = &inputs->stop_on_error},
        {"fail-on-error", .set = &inputs->stop_on_error},
    };
    memcpy(inputs->flags, flags, sizeof flags);
    return inputs;
}

void cp_inputs_free(CpInputs *inputs)
{
    free((void *)inputs->typed.items);
    free((void *)inputs->assumed.items);
    g_free(inputs);
}

const CpFlag *cp_inputs_flags(CpInputs *inputs)
{
    return inputs->flags;
}

gboolean cp_inputs_have_typed(const CpInputs *inputs)
{
    return inputs->typed.count > 0;
}

gboolean cp_inputs_stopped(const CpInputs *inputs)
{
    return inputs->stopped;
}

/* The PATH of [TYPE:]PATH. NULL, with the cause printed, for an unknown type. */
static const char *without_type(const char *word)
{
    gsize length = strcspn(word, ":/");
    if (word[length] != ':' || g_str_has_prefix(word + length, "://") || access(word, F_OK) == 0)
        return word;
    g_autofree char *type = g_ascii_strdown(word, (gssize)length);
    if (g_strv_contains(cp_format_names, g_strdelimit(type, "_", '-')))
        return word + length + 1;
    cp_cli_say("unknown input type '%s'; did you mean '%s'?", type,
               cp_suggest_among(type, cp_format_names));
    return NULL;
}

static void add_item(GArray *items, GHashTable *known, const char *operand)
{
    char *identity = cp_file_identity(operand);
    gboolean is_regular = identity && g_file_test(operand, G_FILE_TEST_IS_REGULAR);
    Item item = {.input = {.name = operand, .path = is_regular ? operand : NULL},
                 .operand = operand,
                 .number = items->len};
    if (!g_hash_table_add(known, identity ? identity : g_strdup(operand)))
        return;
    cp_outfile_guard(operand, TRUE);
    if (cp_history_recognise(operand)) {
        item.url = cp_history_locate(operand, &item.error);
        item.input = (CpInput){.name = item.url ? item.url->shown : "a database"};
        item.history = cp_backlog_new();
    }
    g_array_append_val(items, item);
}

static void clear_item(gpointer data)
{
    Item *item = data;
    g_clear_pointer(&item->batch, cp_batch_free);
    g_clear_pointer(&item->url, cp_url_free);
    g_clear_pointer(&item->history, cp_backlog_free);
    g_clear_error(&item->error);
}

/* NULL, with the cause printed, for bad usage. */
static GArray *list_items(const CpInputs *inputs, char *const *operands)
{
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, clear_item);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *operands; operands++)
        add_item(items, known, *operands);
    for (int i = 0; i < inputs->typed.count; i++) {
        const char *path = without_type(inputs->typed.items[i]);
        if (!path)
            return NULL;
        add_item(items, known, path);
    }
    if (items->len > 0)
        return g_steal_pointer(&items);
    cp_cli_say("no input given; name a file, a folder, a database URL, or - for stdin");
    return NULL;
}

static void load(gpointer data, G_GNUC_UNUSED gpointer unused)
{
    Item *item = data;
    if (item->history) {
        static GMutex one_at_a_time; /* the client libraries set themselves up on first use */
        g_mutex_lock(&one_at_a_time);
        item->input.whole = item->url && cp_history_read(item->url, item->history, &item->error);
        g_mutex_unlock(&one_at_a_time);
    } else {
        item->batch = cp_batch_read(item->operand);
        item->input.whole = cp_batch_is_whole(item->batch);
    }
    g_mutex_lock(&item->work->lock);
    item->ready = TRUE;
    g_cond_signal(&item->work->progress);
    g_mutex_unlock(&item->work->lock);
}

static void await(Item *item, guint total)
{
    Work *work = item->work;
    gboolean shown = !work->inputs->hide_progress && isatty(STDERR_FILENO);
    if (shown)
        fprintf(stderr, "reading %u of %u: %.60s", item->number + 1, total, item->input.name);
    g_mutex_lock(&work->lock);
    while (!item->ready)
        g_cond_wait(&work->progress, &work->lock);
    g_mutex_unlock(&work->lock);
    if (shown)
        fputs("\r\033[K", stderr);
    if (item->error)
        cp_cli_say("%s", item->error->message);
    const GPtrArray *messages = item->batch ? cp_batch_messages(item->batch) : NULL;
    for (guint i = 0; messages && i < messages->len; i++)
        cp_cli_say("%s", (const char *)messages->pdata[i]);
}

/* The flags' values, in a run of their own. NULL, with the cause printed, for bad usage. */
static CpRun *parse_assumptions(const CpWords *words)
{
    g_autoptr(CpRun) run = cp_run_new();
    for (int i = 0; i < words->count; i++) {
        g_auto(GStrv) parts = g_strsplit(words->items[i], "=", 2);
        if (!parts[0] || !parts[1] || g_str_equal(parts[0], "run") ||
            !(cp_cells_run_column(parts[0]) || cp_cells_is_field(parts[0]))) {
            cp_cli_say("--assume takes a column of a run and its value, as in benchmark=allreduce, "
                       "ranks=16 or env.NCCL_ALGO=Ring, not '%s'",
                       words->items[i]);
            return NULL;
        }
        if (!cp_cells_set_run(run, parts[0], parts[1])) {
            cp_cli_say("--assume %s: expected %s", words->items[i], cp_cells_expected(parts[0]));
            return NULL;
        }
    }
    CpCollectiveKind kind = cp_collective_find(run->benchmark ? run->benchmark : "");
    if (kind != CP_COLLECTIVE_UNKNOWN)
        cp_run_set_text(&run->benchmark, cp_collective_name(kind));
    return g_steal_pointer(&run);
}

static void assume(CpRun *run, const CpRun *assumed)
{
    for (const CpColumn *column = cp_run_columns; column->name; column++) {
        if (!cp_column_is_empty(column, run))
            continue;
        if (column->type == CP_COLUMN_TEXT)
            CP_CELL_TEXT(run, column) = g_strdup(CP_CELL_TEXT(assumed, column));
        else
            CP_CELL_INTEGER(run, column) = CP_CELL_INTEGER(assumed, column);
    }
    for (guint i = 0; i < assumed->fields->len; i++) {
        const CpField *field = cp_fields_at(assumed->fields, i);
        if (!cp_fields_get(run->fields, field->name))
            cp_fields_set(run->fields, field->name, field->value);
    }
}

static gboolean admit_run(gpointer self, CpRun *run, GError **error)
{
    Item *item = self;
    assume(run, item->work->assumed);
    if (cp_seen_admit_run(item->work->seen, run, item->number))
        return item->sink->run(item->sink->self, run, error);
    item->work->repeated_runs++;
    return TRUE;
}

static gboolean admit_node(gpointer self, CpNode *node, GError **error)
{
    Item *item = self;
    return !cp_seen_admit_node(item->work->seen, node) ||
           item->sink->node(item->sink->self, node, error);
}

gboolean cp_input_feed(CpInput *input, const CpSink *sink, GError **error)
{
    Item *item = (Item *)input;
    item->sink = sink;
    CpSink admission = {admit_run, sink->node ? admit_node : NULL, item};
    if (item->batch)
        return cp_batch_feed(item->batch, &admission, error);
    return !input->whole || cp_backlog_replay(item->history, &admission, error);
}

gboolean cp_input_feed_alone(CpInput *input, const CpSink *sink, GError **error)
{
    Item alone = *(Item *)input;
    g_autoptr(CpSeen) seen = cp_seen_new();
    alone.work = &(Work){.seen = seen, .assumed = alone.work->assumed};
    return cp_input_feed(&alone.input, sink, error);
}

int cp_inputs_visit(CpInputs *inputs, char *const *operands, CpInputVisitor *visit, gpointer data)
{
    g_autoptr(GArray) items = list_items(inputs, operands);
    g_autoptr(CpRun) assumed = items ? parse_assumptions(&inputs->assumed) : NULL;
    if (!assumed)
        return CP_EXIT_USAGE;
    g_autoptr(CpSeen) seen = cp_seen_new();
    Work work = {.inputs = inputs, .seen = seen, .assumed = assumed};
    guint workers = (guint)MIN(inputs->workers, MOST_WORKERS), started = 0;
    GThreadPool *pool = g_thread_pool_new(load, NULL, (gint)workers, FALSE, NULL);
    int status = CP_EXIT_OK;
    inputs->stopped = FALSE;
    for (guint i = 0; i < items->len && !inputs->stopped && status != CP_EXIT_FAILURE; i++) {
        for (; started < MIN(items->len, i + 2 * workers); started++) {
            g_array_index(items, Item, started).work = &work;
            g_thread_pool_push(pool, &g_array_index(items, Item, started), NULL);
        }
        Item *item = &g_array_index(items, Item, i);
        await(item, items->len);
        status = item->input.whole ? status : CP_EXIT_USAGE;
        inputs->stopped = !item->input.whole && inputs->stop_on_error;
        g_autoptr(GError) error = NULL;
        if (!inputs->stopped && !visit(&item->input, data, &error))
            status = cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
        clear_item(item);
    }
    g_thread_pool_free(pool, TRUE, TRUE);
    if (work.repeated_runs)
        cp_cli_say("runs that were given more than once count once: %" G_GUINT64_FORMAT,
                   work.repeated_runs);
    return status;
}

static gboolean feed(CpInput *input, gpointer sink, GError **error)
{
    return cp_input_feed(input, sink, error);
}

int cp_inputs_read(CpInputs *inputs, char *const *operands, const CpSink *sink)
{
    return cp_inputs_visit(inputs, operands, feed, (gpointer)sink);
}
