#include "config.h"
#include "results/backlog.h"

#include "results/index.h"
#include "results/spool.h"

typedef enum { ENTRY_RUN, ENTRY_MORE_ROWS, ENTRY_NODE } EntryKind;

typedef struct {
    guint64 more; /* the offset of an entry with more of this run's rows, or 0 */
    guint32 body_bytes;
    EntryKind kind;
    CpStatus status;
} Entry;

struct CpBacklog {
    CpSpool *spool;
    CpIndex *last_entries; /* of the runs that come in parts */
    GString *body;
};

CpBacklog *cp_backlog_new(void)
{
    CpBacklog *backlog = g_new(CpBacklog, 1);
    *backlog = (CpBacklog){.spool = cp_spool_new(), .body = g_string_new(NULL)};
    return backlog;
}

void cp_backlog_free(CpBacklog *backlog)
{
    cp_spool_free(backlog->spool);
    g_clear_pointer(&backlog->last_entries, cp_index_free);
    g_string_free(backlog->body, TRUE);
    g_free(backlog);
}

guint64 cp_backlog_mark(const CpBacklog *backlog)
{
    return cp_spool_size(backlog->spool);
}

static void pack_word(GString *body, guint64 word)
{
    g_string_append_len(body, (const char *)&word, sizeof word);
}

static guint64 unpack_word(const char **at)
{
    guint64 word;
    memcpy(&word, *at, sizeof word);
    *at += sizeof word;
    return word;
}

/* Every text passes here, which makes this the place to see that it is UTF-8. */
static void pack_text(GString *body, const char *text)
{
    g_string_append_c(body, text ? 1 : 0);
    if (!text)
        return;
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    text = mended ? mended : text;
    g_string_append_len(body, text, (gssize)strlen(text) + 1);
}

static const char *unpack_text(const char **at)
{
    if (!*(*at)++)
        return NULL;
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static void pack_fields(GString *body, const CpFields *fields)
{
    for (guint i = 0; i < fields->len; i++) {
        pack_text(body, cp_fields_at(fields, i)->name);
        pack_text(body, cp_fields_at(fields, i)->value);
    }
    pack_text(body, NULL);
}

static void unpack_fields(const char **at, CpFields *fields)
{
    for (const char *name; (name = unpack_text(at));)
        cp_fields_set(fields, name, unpack_text(at));
}

static void pack_run(GString *body, const CpRun *run)
{
    for (const CpColumn *column = cp_run_columns; column->name; column++) {
        if (column->type == CP_COLUMN_TEXT)
            pack_text(body, CP_CELL_TEXT(run, column));
        else
            pack_word(body, (guint64)CP_CELL_INTEGER(run, column));
    }
    pack_fields(body, run->fields);
}

static CpRun *unpack_run(const char **at)
{
    CpRun *run = cp_run_new();
    for (const CpColumn *column = cp_run_columns; column->name; column++) {
        if (column->type == CP_COLUMN_TEXT)
            CP_CELL_TEXT(run, column) = g_strdup(unpack_text(at));
        else
            CP_CELL_INTEGER(run, column) = (gint64)unpack_word(at);
    }
    unpack_fields(at, run->fields);
    return run;
}

/* Stores `entry` with the body packed so far, and returns its offset. */
static guint64 store(CpBacklog *backlog, Entry entry)
{
    entry.body_bytes = (guint32)backlog->body->len;
    guint64 offset = cp_spool_append(backlog->spool, &entry, sizeof entry);
    cp_spool_append(backlog->spool, backlog->body->str, backlog->body->len);
    return offset;
}

/* *last is the run's last entry: before, if `kind` continues one, and after. */
static void store_run(CpBacklog *backlog, CpRun *run, EntryKind kind, guint64 *last)
{
    gsize done = 0, count = cp_rows_count(run->rows);
    do {
        g_string_truncate(backlog->body, 0);
        if (kind == ENTRY_RUN)
            pack_run(backlog->body, run);
        cp_rows_pack(run->rows, &done, backlog->body);
        guint64 offset = store(backlog, (Entry){.kind = kind, .status = run->status});
        if (kind == ENTRY_MORE_ROWS)
            cp_spool_overwrite(backlog->spool, *last, &offset, sizeof offset);
        *last = offset;
        kind = ENTRY_MORE_ROWS;
    } while (done < count);
}

void cp_backlog_add_run(CpBacklog *backlog, CpRun *run)
{
    guint64 last = 0;
    store_run(backlog, run, ENTRY_RUN, &last);
}

void cp_backlog_add_part(CpBacklog *backlog, CpDigest key, CpRun *part)
{
    if (!backlog->last_entries)
        backlog->last_entries = cp_index_new();
    CpIndexValue last;
    gboolean begun = cp_index_get(backlog->last_entries, key, &last);
    store_run(backlog, part, begun ? ENTRY_MORE_ROWS : ENTRY_RUN, &last.words[0]);
    cp_index_set(backlog->last_entries, key, last);
}

void cp_backlog_add_node(CpBacklog *backlog, CpNode *node)
{
    g_string_truncate(backlog->body, 0);
    pack_text(backlog->body, node->job);
    pack_text(backlog->body, node->host);
    pack_fields(backlog->body, node->facts);
    store(backlog, (Entry){.kind = ENTRY_NODE});
}

static const char *load_body(CpBacklog *backlog, guint64 offset, const Entry *entry)
{
    g_string_set_size(backlog->body, entry->body_bytes);
    cp_spool_read(backlog->spool, offset + sizeof *entry, backlog->body->str, entry->body_bytes);
    return backlog->body->str;
}

static CpRun *load_run(CpBacklog *backlog, guint64 offset, Entry entry)
{
    const char *at = load_body(backlog, offset, &entry);
    CpRun *run = unpack_run(&at);
    run->status = entry.status;
    cp_rows_unpack(run->rows, at);
    while ((offset = entry.more)) {
        cp_spool_read(backlog->spool, offset, &entry, sizeof entry);
        cp_rows_unpack(run->rows, load_body(backlog, offset, &entry));
        cp_run_worsen(run, entry.status, NULL);
    }
    return run;
}

static CpNode *load_node(CpBacklog *backlog, guint64 offset, Entry entry)
{
    const char *at = load_body(backlog, offset, &entry);
    const char *job = unpack_text(&at);
    CpNode *node = cp_node_new(job, unpack_text(&at));
    unpack_fields(&at, node->facts);
    return node;
}

gboolean cp_backlog_replay_between(CpBacklog *backlog, guint64 from, guint64 to, const CpSink *sink,
                                   GError **error)
{
    Entry entry;
    for (guint64 offset = from; offset < to; offset += sizeof entry + entry.body_bytes) {
        cp_spool_read(backlog->spool, offset, &entry, sizeof entry);
        if (entry.kind == ENTRY_RUN) {
            g_autoptr(CpRun) run = load_run(backlog, offset, entry);
            if (!sink->run(sink->self, run, error))
                return FALSE;
        } else if (entry.kind == ENTRY_NODE && sink->node) {
            g_autoptr(CpNode) node = load_node(backlog, offset, entry);
            if (!sink->node(sink->self, node, error))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean cp_backlog_replay(CpBacklog *backlog, const CpSink *sink, GError **error)
{
    return cp_backlog_replay_between(backlog, 0, cp_backlog_mark(backlog), sink, error);
}
