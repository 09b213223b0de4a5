#include "config.h"
#include "parsers/reading.h"

enum { MOST_MESSAGES = 10, MOST_RANGES = 100 };

typedef struct {
    guint64 first, last;
} Range;

static void check_field_count(CpReading *reading, const CpFields *fields, const char *owner)
{
    if (fields->len > CP_FIELDS_MOST)
        cp_reading_fail(reading, 0, "%s has more than the limit of %d named values", owner,
                        CP_FIELDS_MOST);
}

static void complete_run(CpReading *reading, CpRun *run)
{
    check_field_count(reading, run->fields, "a run");
    if (!run->source)
        run->source = g_strdup(reading->path);
}

void cp_reading_add_run(CpReading *reading, CpRun *run)
{
    complete_run(reading, run);
    cp_backlog_add_run(reading->backlog, run);
}

void cp_reading_add_node(CpReading *reading, CpNode *node)
{
    check_field_count(reading, node->facts, "a node");
    cp_backlog_add_node(reading->backlog, node);
}

static void store_part(CpReading *reading)
{
    if (!reading->part)
        return;
    CpDigest key = reading->part_key;
    cp_digest_word(&key, reading->number);
    complete_run(reading, reading->part);
    cp_backlog_add_part(reading->backlog, key, reading->part);
    g_clear_pointer(&reading->part, cp_run_unref);
}

CpRun *cp_reading_part(CpReading *reading, CpDigest key, gboolean *fresh)
{
    *fresh = !reading->part || memcmp(&key, &reading->part_key, sizeof key) != 0;
    if (*fresh) {
        store_part(reading);
        reading->part = cp_run_new();
        reading->part->status = CP_STATUS_SKIPPED;
        reading->part_key = key;
    }
    return reading->part;
}

static void list_line(CpReading *reading, guint64 line)
{
    if (!reading->more_lines)
        reading->more_lines = g_array_new(FALSE, FALSE, sizeof(Range));
    GArray *ranges = reading->more_lines;
    Range *last = ranges->len ? &g_array_index(ranges, Range, ranges->len - 1) : NULL;
    if (last && (line <= last->last + 1 || ranges->len == MOST_RANGES))
        last->last = MAX(last->last, line);
    else
        g_array_append_vals(ranges, &(Range){line, line}, 1);
}

G_GNUC_PRINTF(3, 0)
static void say(CpReading *reading, guint64 line, const char *format, va_list arguments)
{
    if (!reading->messages)
        reading->messages = g_ptr_array_new_with_free_func(g_free);
    if (line && reading->messages->len >= MOST_MESSAGES) {
        list_line(reading, line);
        return;
    }
    GString *message = g_string_new(reading->path);
    if (line)
        g_string_append_printf(message, ":%" G_GUINT64_FORMAT, line);
    g_string_append_vprintf(g_string_append(message, ": "), format, arguments);
    /* A file's text must not drive the terminal. */
    for (char *c = message->str; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    g_ptr_array_add(reading->messages, g_string_free(message, FALSE));
}

void cp_reading_note(CpReading *reading, guint64 line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(reading, line, format, arguments);
    va_end(arguments);
}

void cp_reading_fail(CpReading *reading, guint64 line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(reading, line, format, arguments);
    va_end(arguments);
    reading->unreadable = TRUE;
}

void cp_reading_mark_incomplete(CpRun *run)
{
    if (run)
        cp_run_worsen(run, CP_STATUS_TRUNCATED, "some of its rows could not be read");
}

void cp_reading_mark_cut(CpRun *run)
{
    cp_run_worsen(run, CP_STATUS_TRUNCATED, "its output stops before its end");
}

void cp_reading_finish(CpReading *reading)
{
    store_part(reading);
    g_autoptr(GArray) ranges = g_steal_pointer(&reading->more_lines);
    if (!ranges)
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        g_string_append_printf(list, "%s%" G_GUINT64_FORMAT, i ? ", " : "", range->first);
        if (range->last > range->first)
            g_string_append_printf(list, "-%" G_GUINT64_FORMAT, range->last);
    }
    cp_reading_note(reading, 0, "more such faults are in lines %s", list->str);
}
