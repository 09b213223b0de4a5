#include "config.h"
#include "parsers/events.h"

#include "results/cells.h"

typedef struct {
    const CpWord *words;
    gsize count;
    CpReading *reading;
    guint64 line;
} Event;

static const char *value_of(const Event *event, const char *name)
{
    for (gsize i = 0; i < event->count; i++)
        if (strcmp(event->words[i].name, name) == 0)
            return event->words[i].value;
    return NULL;
}

static void complain(const Event *event, CpRun *run, const CpWord *word)
{
    cp_reading_fail(event->reading, event->line, "left out, as %s is '%.40s' and not %s",
                    word->name, word->value, cp_cells_expected(word->name));
    cp_reading_mark_incomplete(run);
}

static void take_facts(const Event *event, CpRun *run)
{
    for (gsize i = 0; i < event->count; i++)
        if (!cp_cells_set_run(run, event->words[i].name, event->words[i].value))
            complain(event, run, &event->words[i]);
}

static void take_row(const Event *event, CpRun *run, CpRows *rows)
{
    CpMeasurement row = cp_measurement_empty();
    for (gsize i = 0; i < event->count; i++) {
        const CpWord *word = &event->words[i];
        const CpColumn *column = cp_cells_row_column(word->name);
        if (column && !cp_cells_set(column, &row, word->value)) {
            complain(event, run, word);
            return;
        }
        if (!column && strcmp(word->name, "status") == 0)
            row.skipped = g_strcmp0(word->value, "skipped") == 0;
    }
    cp_rows_add(rows, &row);
    if (row.wrong > 0)
        cp_run_worsen(run, CP_STATUS_WRONG, NULL);
}

static void take_end(const Event *event, CpEvents *events, CpRun *run)
{
    const char *name = value_of(event, "status");
    CpStatus status;
    if (!name || !cp_status_parse(name, &status))
        return;
    events->ended = TRUE;
    if (run->status == CP_STATUS_OK)
        run->status = status;
    cp_run_worsen(run, status, value_of(event, "detail"));
}

void cp_events_apply(CpEvents *events, CpRun *run, const char *kind, const CpWord *words,
                     gsize count, CpReading *reading, guint64 line)
{
    Event event = {words, count, reading, line};
    if (events->ended || events->refused)
        return;
    if (strcmp(kind, "row") == 0) {
        g_clear_pointer(&events->provisional, cp_rows_free);
        take_row(&event, run, run->rows);
    } else if (strcmp(kind, "provisional") == 0) {
        events->provisional = events->provisional ? events->provisional : cp_rows_new();
        take_row(&event, run, events->provisional);
    } else if (strcmp(kind, "begin") == 0) {
        const char *format = value_of(&event, "format");
        events->refused = format && strcmp(format, "1") != 0;
        if (events->refused)
            cp_reading_fail(reading, line,
                            "has format %.10s, and this commsperf reads format 1; upgrade it",
                            format);
        take_facts(&event, run);
    } else if (strcmp(kind, "facts") == 0) {
        take_facts(&event, run);
    } else if (strcmp(kind, "warning") == 0 && value_of(&event, "text")) {
        cp_run_warn(run, value_of(&event, "text"));
    } else if (strcmp(kind, "end") == 0) {
        take_end(&event, events, run);
    }
}

void cp_events_close(CpEvents *events, CpRun *run)
{
    for (gsize i = 0; events->provisional && i < cp_rows_count(events->provisional); i++) {
        CpMeasurement row = *cp_rows_at(events->provisional, i);
        row.note = row.note ? row.note : "provisional";
        cp_rows_add(run->rows, &row);
    }
    g_clear_pointer(&events->provisional, cp_rows_free);
    *events = (CpEvents){0};
}
