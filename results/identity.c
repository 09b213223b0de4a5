#include "config.h"
#include "results/identity.h"

#include "results/index.h"

enum { SHORT_RUN_ROWS = 16, MAX_COLUMNS = 64 };

struct CpSeen {
    CpIndex *index;
};

/* Columns enter by name, so that a new one leaves the ids of runs without it as they were. */
static guint64 word_of(const char *text)
{
    CpDigest digest = {0};
    cp_digest_text(&digest, text);
    return digest.low;
}

static CpDigest digest_rows(CpRows *rows)
{
    struct {
        guint64 name;
        const char *text; /* the last one in the column; interned */
        guint64 text_word;
    } columns[MAX_COLUMNS] = {0};
    CpDigest sum = {0};
    for (gsize i = 0; i < cp_rows_count(rows); i++) {
        const CpMeasurement *row = cp_rows_at(rows, i);
        CpDigest digest = {.low = row->skipped};
        for (int c = 0; cp_measurement_columns[c].name; c++) {
            const CpColumn *column = &cp_measurement_columns[c];
            if (cp_column_is_empty(column, row))
                continue;
            if (!columns[c].name)
                columns[c].name = word_of(column->name);
            guint64 word;
            memcpy(&word, (const char *)row + column->offset, sizeof word);
            if (column->type == CP_COLUMN_TEXT) {
                if (columns[c].text != CP_CELL_TEXT(row, column)) {
                    columns[c].text = CP_CELL_TEXT(row, column);
                    columns[c].text_word = word_of(columns[c].text);
                }
                word = columns[c].text_word;
            }
            cp_digest_word(&digest, word ^ columns[c].name);
        }
        sum.low += digest.low;
        sum.high += digest.high;
    }
    return sum;
}

CpDigest cp_run_digest(CpRun *run)
{
    CpDigest digest = digest_rows(run->rows);
    cp_digest_text(&digest, cp_status_name(run->status));
    for (const CpColumn *column = cp_run_columns; column->name; column++) {
        if (cp_column_is_empty(column, run) || column->offset == offsetof(CpRun, id) ||
            column->offset == offsetof(CpRun, source))
            continue;
        cp_digest_text(&digest, column->name);
        if (column->type == CP_COLUMN_TEXT)
            cp_digest_text(&digest, CP_CELL_TEXT(run, column));
        else
            cp_digest_word(&digest, (guint64)CP_CELL_INTEGER(run, column));
    }
    for (guint i = 0; i < run->fields->len; i++) {
        cp_digest_text(&digest, cp_fields_at(run->fields, i)->name);
        cp_digest_text(&digest, cp_fields_at(run->fields, i)->value);
    }
    return digest;
}

void cp_run_rename(CpRun *run, CpDigest content)
{
    cp_digest_text(&content, run->id);
    g_free(run->id);
    run->id = cp_digest_name('r', content);
}

gboolean cp_run_is_short(const CpRun *run)
{
    return cp_rows_count(run->rows) < SHORT_RUN_ROWS;
}

CpSeen *cp_seen_new(void)
{
    CpSeen *seen = g_new(CpSeen, 1);
    seen->index = cp_index_new();
    return seen;
}

void cp_seen_free(CpSeen *seen)
{
    cp_index_free(seen->index);
    g_free(seen);
}

/* Equal runs are numbered within their file, so a copy of the file repeats the ids. A short run
 * that names no host and no time may equal another file's by chance: those are numbered on. */
static char *derive_id(CpSeen *seen, const CpRun *run, CpDigest content, guint64 input)
{
    gboolean anonymous = cp_run_is_short(run) && !run->hosts && !run->started;
    guint64 file = anonymous ? 0 : word_of(run->source ? run->source : "") + input;
    CpIndexValue tally;
    cp_index_get(seen->index, content, &tally);
    guint64 number = tally.words[0] == file ? tally.words[1] : 0;
    cp_index_set(seen->index, content, (CpIndexValue){{file, number + 1}});
    cp_digest_word(&content, number);
    return cp_digest_name('r', content);
}

gboolean cp_seen_admit_run(CpSeen *seen, CpRun *run, guint64 input)
{
    CpDigest content = cp_run_digest(run);
    if (!run->id)
        run->id = derive_id(seen, run, content, input);
    for (;; cp_run_rename(run, content)) {
        CpDigest key = {0};
        cp_digest_text(&key, run->id);
        CpIndexValue owner;
        if (!cp_index_get(seen->index, key, &owner)) {
            cp_index_set(seen->index, key, (CpIndexValue){{content.low, content.high}});
            return TRUE;
        }
        if (owner.words[0] == content.low && owner.words[1] == content.high)
            return FALSE;
    }
}

gboolean cp_seen_admit_node(CpSeen *seen, const CpNode *node)
{
    CpDigest key = {0};
    cp_digest_text(&key, node->job ? node->job : "");
    cp_digest_text(&key, node->host);
    CpIndexValue unused;
    if (cp_index_get(seen->index, key, &unused))
        return FALSE;
    cp_index_set(seen->index, key, unused);
    return TRUE;
}
