#include "config.h"
#include "results/writer.h"

#include <jansson.h>

#include "results/backlog.h"
#include "results/number.h"
#include "results/records.h"

enum { FLUSH_BYTES = 256 << 10 };

typedef struct {
    const char *opening, *closing;
    gboolean keyed; /* each cell brings its name, and empty ones are left out */
    void (*append_text)(GString *out, const char *text);
} Syntax;

struct CpWriter {
    const Syntax *syntax;
    CpBacklog *runs;
    GTree *field_names;
    FILE *stream;
    GString *out;
    GString *before, *after; /* the run's cells, on either side of each row's */
    GHashTable *spellings;   /* interned text -> GString, as it is written */
};

gboolean cp_csv_needs_guard(const char *text)
{
    /* Apostrophes are passed over, so that the reader can always take one off again. */
    const char *first = text + strspn(text, "' ");
    double number;
    return *first && strchr("=+-@\t\r", *first) && !cp_number_read_real(first, &number);
}

void cp_csv_append_text(GString *out, const char *text)
{
    gboolean guarded = cp_csv_needs_guard(text);
    gsize length = strlen(text);
    /* Quotes also tell an empty text from none, and keep a ; whole where that is the separator. */
    gboolean quoted =
        !length || strpbrk(text, ",;\t\"\r\n") || *text == ' ' || text[length - 1] == ' ';
    if (quoted)
        g_string_append_c(out, '"');
    if (guarded)
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

static int append_json_bytes(const char *bytes, size_t count, void *out)
{
    g_string_append_len(out, bytes, (gssize)count);
    return 0;
}

static void append_json_text(GString *out, const char *text)
{
    json_t *string = json_string_nocheck(text);
    json_dump_callback(string, append_json_bytes, out, JSON_ENCODE_ANY);
    json_decref(string);
}

static const Syntax syntaxes[] = {
    [CP_WRITE_CSV] = {"", "\n", FALSE, cp_csv_append_text},
    [CP_WRITE_JSON_LINES] = {"{", "}\n", TRUE, append_json_text},
};

static int compare_names(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return strcmp(a, b);
}

static void free_string(gpointer string)
{
    g_string_free(string, TRUE);
}

CpWriter *cp_writer_new(CpWriteFormat format)
{
    CpWriter *writer = g_new(CpWriter, 1);
    *writer = (CpWriter){
        .syntax = &syntaxes[format],
        .runs = cp_backlog_new(),
        .field_names = g_tree_new_full(compare_names, NULL, g_free, NULL),
        .out = g_string_new(NULL),
        .before = g_string_new(NULL),
        .after = g_string_new(NULL),
        .spellings = g_hash_table_new_full(NULL, NULL, NULL, free_string),
    };
    return writer;
}

void cp_writer_free(CpWriter *writer)
{
    cp_backlog_free(writer->runs);
    g_tree_unref(writer->field_names);
    free_string(writer->out);
    free_string(writer->before);
    free_string(writer->after);
    g_hash_table_unref(writer->spellings);
    g_free(writer);
}

static gboolean keep_run(gpointer self, CpRun *run, G_GNUC_UNUSED GError **error)
{
    CpWriter *writer = self;
    for (guint i = 0; i < run->fields->len; i++) {
        const char *name = cp_fields_at(run->fields, i)->name;
        if (!g_tree_lookup_node(writer->field_names, name))
            g_tree_insert(writer->field_names, g_strdup(name), NULL);
    }
    cp_backlog_add_run(writer->runs, run);
    return TRUE;
}

CpSink cp_writer_sink(CpWriter *writer)
{
    return (CpSink){.run = keep_run, .self = writer};
}

/* Only for texts that outlive the writer, since they are known again by their address. */
static void append_lasting_text(CpWriter *writer, GString *out, const char *text)
{
    GString *spelling = g_hash_table_lookup(writer->spellings, text);
    if (!spelling) {
        spelling = g_string_new(NULL);
        writer->syntax->append_text(spelling, text);
        g_hash_table_insert(writer->spellings, (char *)text, spelling);
    }
    g_string_append_len(out, spelling->str, (gssize)spelling->len);
}

/* Each cell ends with a comma. */
static void append_cells(CpWriter *writer, GString *out, const CpColumn *columns,
                         const void *record)
{
    for (const CpColumn *column = columns; column->name; column++) {
        if (cp_column_is_empty(column, record)) {
            if (!writer->syntax->keyed)
                g_string_append_c(out, ',');
            continue;
        }
        if (writer->syntax->keyed) {
            append_lasting_text(writer, out, column->name);
            g_string_append_c(out, ':');
        }
        char number[CP_NUMBER_ROOM + 1], *end = number;
        if (column->type == CP_COLUMN_INTEGER)
            end = cp_number_write_integer(number, CP_CELL_INTEGER(record, column));
        else if (column->type == CP_COLUMN_REAL)
            end = cp_number_write_real(number, CP_CELL_REAL(record, column));
        else if (columns == cp_measurement_columns)
            append_lasting_text(writer, out, CP_CELL_TEXT(record, column));
        else
            writer->syntax->append_text(out, CP_CELL_TEXT(record, column));
        *end++ = ',';
        g_string_append_len(out, number, end - number);
    }
}

static void append_fields(CpWriter *writer, GString *out, const CpFields *fields)
{
    if (writer->syntax->keyed) {
        for (guint i = 0; i < fields->len; i++) {
            append_json_text(g_string_append_c(out, ','), cp_fields_at(fields, i)->name);
            append_json_text(g_string_append_c(out, ':'), cp_fields_at(fields, i)->value);
        }
        return;
    }
    for (GTreeNode *node = g_tree_node_first(writer->field_names); node;
         node = g_tree_node_next(node)) {
        const char *value = cp_fields_get(fields, g_tree_node_key(node));
        g_string_append_c(out, ',');
        if (value)
            cp_csv_append_text(out, value);
    }
}

static void flush(CpWriter *writer)
{
    fwrite(writer->out->str, 1, writer->out->len, writer->stream);
    g_string_truncate(writer->out, 0);
}

static gboolean write_run(gpointer self, CpRun *run, G_GNUC_UNUSED GError **error)
{
    CpWriter *writer = self;
    GString *out = writer->out;
    append_cells(writer, g_string_assign(writer->before, writer->syntax->opening), cp_run_columns,
                 run);
    append_fields(writer, g_string_truncate(writer->after, 0), run->fields);
    g_string_append(writer->after, writer->syntax->closing);

    for (gsize i = 0, count = cp_records_count(run); i < count; i++) {
        CpStatus status;
        g_string_append_len(out, writer->before->str, (gssize)writer->before->len);
        append_cells(writer, out, cp_measurement_columns, cp_records_at(run, i, &status));
        if (writer->syntax->keyed)
            g_string_append(out, "\"status\":");
        append_lasting_text(writer, out, cp_status_name(status));
        g_string_append_len(out, writer->after->str, (gssize)writer->after->len);
        if (out->len >= FLUSH_BYTES)
            flush(writer);
    }
    return !ferror(writer->stream);
}

static void append_header(CpWriter *writer)
{
    for (const CpColumn *column = cp_run_columns; column->name; column++)
        g_string_append_printf(writer->out, "%s,", column->name);
    for (const CpColumn *column = cp_measurement_columns; column->name; column++)
        g_string_append_printf(writer->out, "%s,", column->name);
    g_string_append(writer->out, "status");
    for (GTreeNode *node = g_tree_node_first(writer->field_names); node;
         node = g_tree_node_next(node))
        cp_csv_append_text(g_string_append_c(writer->out, ','), g_tree_node_key(node));
    g_string_append_c(writer->out, '\n');
}

void cp_writer_write(CpWriter *writer, FILE *stream)
{
    writer->stream = stream;
    if (!writer->syntax->keyed)
        append_header(writer);
    cp_backlog_replay(writer->runs, &(CpSink){.run = write_run, .self = writer}, NULL);
    flush(writer);
}
