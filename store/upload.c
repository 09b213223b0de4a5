#include "config.h"
#include "store/upload.h"

#include "results/identity.h"
#include "results/records.h"
#include "store/schema.h"

enum { BATCH_RUNS = 1024, BATCH_ROWS = 16384 };

struct CpUpload {
    CpDatabase *database;
    char *object_url;
    gint64 last_key;
    CpUploadCounts counts;
    GArray *waiting; /* of Waiting, until there are enough to ask about at once */
    gsize waiting_rows;
    GArray *runs, *rows, *fields; /* for the tables */
    GPtrArray *texts;             /* that those borrow */
};

/* What the database has under a run's id. */
typedef struct {
    gint64 key, row_count;
    gboolean truncated, has_object;
    char digest[32];
} Stored;

typedef struct {
    CpRun *run;
    CpDigest content;
} Waiting;

static void clear_waiting(gpointer waiting)
{
    cp_run_unref(((Waiting *)waiting)->run);
}

static GArray *waiting_new(void)
{
    GArray *waiting = g_array_new(FALSE, FALSE, sizeof(Waiting));
    g_array_set_clear_func(waiting, clear_waiting);
    return waiting;
}

CpUpload *cp_upload_begin(CpDatabase *database, const char *object_url, GError **error)
{
    gint64 last_key;
    if (!cp_database_execute(database, database->driver->begin_writing, error) ||
        !cp_schema_prepare(database, TRUE, error) ||
        !cp_database_query_integer(database, "SELECT MAX(run_key) FROM runs", &last_key, error))
        return NULL;
    CpUpload *upload = g_new(CpUpload, 1);
    *upload = (CpUpload){.database = database,
                         .object_url = g_strdup(object_url),
                         .last_key = MAX(last_key, 0),
                         .waiting = waiting_new(),
                         .runs = g_array_new(FALSE, FALSE, sizeof(CpStoredRun)),
                         .rows = g_array_new(FALSE, FALSE, sizeof(CpStoredRow)),
                         .fields = g_array_new(FALSE, FALSE, sizeof(CpStoredField)),
                         .texts = g_ptr_array_new_with_free_func(g_free)};
    return upload;
}

void cp_upload_free(CpUpload *upload)
{
    g_free(upload->object_url);
    g_array_unref(upload->waiting);
    g_array_unref(upload->runs);
    g_array_unref(upload->rows);
    g_array_unref(upload->fields);
    g_ptr_array_unref(upload->texts);
    g_free(upload);
}

static void keep_stored(const CpSqlRow *row, gpointer by_id)
{
    const char *const *values = row->values;
    Stored *stored = g_new(Stored, 1);
    *stored = (Stored){.key = g_ascii_strtoll(values[1], NULL, 10),
                       .row_count = values[2] ? g_ascii_strtoll(values[2], NULL, 10) : 0,
                       .truncated = g_strcmp0(values[3], "truncated") == 0,
                       .has_object = values[4] != NULL};
    g_strlcpy(stored->digest, values[5] ? values[5] : "", sizeof stored->digest);
    g_hash_table_insert(by_id, g_strdup(values[0]), stored);
}

static gboolean look_up(CpUpload *upload, const GArray *runs, GHashTable *by_id, GError **error)
{
    g_autoptr(GString) sql = g_string_new(
        "SELECT run, run_key, row_count, status, object_url, digest FROM runs WHERE run IN ");
    for (guint i = 0; i < runs->len; i++)
        cp_database_append_quoted(upload->database, g_string_append_c(sql, i ? ',' : '('),
                                  g_array_index(runs, Waiting, i).run->id);
    return cp_database_query(upload->database, g_string_append_c(sql, ')')->str, keep_stored, by_id,
                             error);
}

static char *keep_text(CpUpload *upload, char *text)
{
    g_ptr_array_add(upload->texts, text);
    return text;
}

static gboolean add_run(CpUpload *upload, CpRun *run, const char *digest, GError **error)
{
    gint64 key = ++upload->last_key;
    gsize count = cp_records_count(run);
    CpStoredRun stored = {
        *run, key, (gint64)count, cp_status_name(run->status), digest, upload->object_url};
    stored.run.started = keep_text(upload, cp_database_time(run->started));
    g_array_append_val(upload->runs, stored);
    for (guint i = 0; i < run->fields->len; i++) {
        const CpField *field = cp_fields_at(run->fields, i);
        CpStoredField record = {.run_key = key, .name = field->name, .value = field->value};
        g_array_append_val(upload->fields, record);
    }
    for (gsize i = 0; i < count; i++) {
        CpStatus status;
        CpStoredRow record = {
            .row = *cp_records_at(run, i, &status), .run_key = key, .position = (gint64)i};
        record.status = cp_status_name(status);
        g_array_append_val(upload->rows, record);
        if (upload->rows->len == 2 * BATCH_ROWS &&
            !cp_schema_insert(upload->database, CP_TABLE_MEASUREMENTS, upload->rows, error))
            return FALSE;
    }
    upload->counts.runs++;
    upload->counts.rows += count;
    return TRUE;
}

static gboolean remove_run(CpUpload *upload, gint64 key, GError **error)
{
    static const char *const tables[] = {"measurements", "run_fields", "runs"};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *sql =
            g_strdup_printf("DELETE FROM %s WHERE run_key = %" G_GINT64_FORMAT, tables[i], key);
        if (!cp_database_execute(upload->database, sql, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean point_to_object(CpUpload *upload, const Stored *stored, GError **error)
{
    if (!upload->object_url || stored->has_object)
        return TRUE;
    g_autoptr(GString) sql = g_string_new("UPDATE runs SET object_url = ");
    cp_database_append_quoted(upload->database, sql, upload->object_url);
    g_string_append_printf(sql, " WHERE run_key = %" G_GINT64_FORMAT, stored->key);
    return cp_database_execute(upload->database, sql->str, error);
}

/* A job's folder may be uploaded while it runs, and its tarball later, or the other way round. Of
 * two states of one run the later is kept. Other content under a known id is another run. */
static gboolean place_run(CpUpload *upload, CpRun *run, CpDigest content, const Stored *stored,
                          GError **error)
{
    const char *digest = keep_text(upload, cp_digest_name('d', content));
    if (!stored)
        return add_run(upload, run, digest, error);
    if (strcmp(stored->digest, digest) == 0) {
        upload->counts.present++;
        return point_to_object(upload, stored, error);
    }
    gboolean truncated = run->status == CP_STATUS_TRUNCATED;
    if (run->job && truncated &&
        (!stored->truncated || (gint64)cp_records_count(run) <= stored->row_count)) {
        upload->counts.present++;
        return TRUE;
    }
    if (run->job && stored->truncated) {
        upload->counts.completed++;
        return remove_run(upload, stored->key, error) && add_run(upload, run, digest, error);
    }
    cp_run_rename(run, content);
    g_array_append_vals(upload->waiting, &(Waiting){cp_run_ref(run), content}, 1);
    return TRUE;
}

static gboolean flush(CpUpload *upload, GError **error)
{
    for (gboolean renamed = FALSE; upload->waiting->len > 0; renamed = TRUE) {
        g_autoptr(GArray) runs = upload->waiting;
        upload->waiting = waiting_new();
        g_autoptr(GHashTable) by_id =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        if (!look_up(upload, runs, by_id, error))
            return FALSE;
        for (guint i = 0; i < runs->len; i++) {
            const Waiting *next = &g_array_index(runs, Waiting, i);
            if (!place_run(upload, next->run, next->content,
                           g_hash_table_lookup(by_id, next->run->id), error))
                return FALSE;
        }
        upload->counts.renamed += renamed ? upload->runs->len : 0;
        if (!cp_schema_insert(upload->database, CP_TABLE_RUNS, upload->runs, error) ||
            !cp_schema_insert(upload->database, CP_TABLE_RUN_FIELDS, upload->fields, error) ||
            !cp_schema_insert(upload->database, CP_TABLE_MEASUREMENTS, upload->rows, error))
            return FALSE;
        g_ptr_array_set_size(upload->texts, 0);
    }
    upload->waiting_rows = 0;
    return TRUE;
}

static gboolean take_run(gpointer self, CpRun *run, GError **error)
{
    CpUpload *upload = self;
    g_array_append_vals(upload->waiting, &(Waiting){cp_run_ref(run), cp_run_digest(run)}, 1);
    upload->waiting_rows += cp_rows_count(run->rows);
    return (upload->waiting->len < BATCH_RUNS && upload->waiting_rows < BATCH_ROWS) ||
           flush(upload, error);
}

/* A node gains facts as its job goes on, and never loses any. */
static gboolean take_node(gpointer self, CpNode *node, GError **error)
{
    CpUpload *upload = self;
    CpDatabase *database = upload->database;
    const char *job = node->job ? node->job : "";
    g_autoptr(GString) rows = g_string_new(" FROM node_facts WHERE job = ");
    cp_database_append_quoted(database, rows, job);
    cp_database_append_quoted(database, g_string_append(rows, " AND host = "), node->host);
    g_autofree char *count = g_strconcat("SELECT COUNT(*)", rows->str, NULL);
    g_autofree char *removal = g_strconcat("DELETE", rows->str, NULL);
    gint64 known;
    if (!cp_database_query_integer(database, count, &known, error))
        return FALSE;
    if (known >= node->facts->len)
        return TRUE;
    for (guint i = 0; i < node->facts->len; i++) {
        const CpField *fact = cp_fields_at(node->facts, i);
        CpStoredField record = {0, job, node->host, fact->name, fact->value};
        g_array_append_val(upload->fields, record);
    }
    return (known == 0 || cp_database_execute(database, removal, error)) &&
           cp_schema_insert(database, CP_TABLE_NODE_FACTS, upload->fields, error);
}

CpSink cp_upload_sink(CpUpload *upload)
{
    return (CpSink){take_run, take_node, upload};
}

gboolean cp_upload_commit(CpUpload *upload, CpUploadCounts *counts, GError **error)
{
    CpDatabase *database = upload->database;
    if (!flush(upload, error) || !cp_database_execute(database, "COMMIT", error))
        return FALSE;
    *counts = upload->counts;
    return !database->driver->after_writing ||
           cp_database_execute(database, database->driver->after_writing, error);
}
