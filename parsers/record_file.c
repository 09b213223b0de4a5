/* What a benchmark's --record writes. */
#include "config.h"

#include "parsers/events.h"
#include "parsers/formats.h"
#include "parsers/json.h"

static gboolean recognise(const char *head, G_GNUC_UNUSED gsize length)
{
    return cp_json_first_line_has(head, "record") &&
           (cp_json_first_line_has(head, "begin") || cp_json_first_line_has(head, "end"));
}

static void apply(CpEvents *events, CpRun *run, json_t *object, CpReading *reading, guint64 line)
{
    g_autofree CpWord *words = g_new(CpWord, json_object_size(object));
    g_autofree CpJsonDigits *digits = g_new(CpJsonDigits, json_object_size(object));
    gsize count = 0;
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        words[count] = (CpWord){key, cp_json_text(value, &digits[count])};
        count++;
    }
    cp_events_apply(events, run, cp_json_string(object, "record"), words, count, reading, line);
}

static void hand_on(CpEvents *events, CpRun *run, CpReading *reading)
{
    if (!run)
        return;
    if (!events->ended)
        cp_reading_mark_cut(run);
    cp_events_close(events, run);
    cp_reading_add_run(reading, run);
    cp_run_unref(run);
}

static void read_records(CpText *text, CpReading *reading)
{
    CpEvents events = {0};
    CpRun *run = NULL;
    for (json_t *object; (object = cp_json_next_line(text, reading, events.ended ? NULL : run));
         json_decref(object)) {
        const char *kind = cp_json_string(object, "record");
        if (!kind)
            continue;
        /* Rows after an end belong to a run whose first line was lost. */
        gboolean headless = (!run || events.ended) && strcmp(kind, "row") == 0;
        if (!run || headless || strcmp(kind, "begin") == 0) {
            hand_on(&events, run, reading);
            run = cp_run_new();
            run->status = CP_STATUS_OK;
            run->tool = g_strdup("commsperf");
            cp_reading_mark_incomplete(headless ? run : NULL);
        }
        apply(&events, run, object, reading, text->line);
    }
    hand_on(&events, run, reading);
}

const CpFormat cp_format_record_file = {recognise, .read = read_records};
