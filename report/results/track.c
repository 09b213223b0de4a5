#include "config.h"
#include "report/results/track.h"

#include "report/results/marks.h"
#include "report/ruler.h"

enum { MAX_COMMANDS = 4 };

static void free_track(gpointer data)
{
    CpTrack *track = data;
    g_array_unref(track->series.labels);
    g_ptr_array_unref(track->series.runs);
    g_array_unref(track->points);
    g_free(track);
}

GPtrArray *cp_tracks_new(void)
{
    return g_ptr_array_new_with_free_func(free_track);
}

CpTrack *cp_tracks_add(GPtrArray *tracks, CpLabels *labels, const CpSeries *source)
{
    CpTrack *track = g_new0(CpTrack, 1);
    track->series.labels = labels;
    track->series.runs = g_ptr_array_ref(source->runs);
    track->points = g_array_new(FALSE, FALSE, sizeof(CpPoint));
    g_ptr_array_add(tracks, track);
    return track;
}

void cp_track_add(CpTrack *track, double x, CpSpread y, guint repeats)
{
    if (!isfinite(x) || !isfinite(y.median))
        return;
    CpPoint point = {x, y.median, y.low, y.high};
    g_array_append_val(track->points, point);
    track->repeats = MAX(track->repeats, repeats);
}

void cp_track_mark_size(CpTrack *track, gint64 size_bytes)
{
    if (size_bytes > 0)
        cp_labels_add(track->series.labels, CP_MARK_SIZE,
                      cp_value_format(CP_SCALE_BYTES, (double)size_bytes).text);
}

static char *command_of(const CpRun *run)
{
    const char *command = cp_fields_get(run->fields, "info.command");
    if (!command)
        return run->source ? g_strconcat("# no command is recorded in ", run->source, NULL) : NULL;

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < run->fields->len; i++) {
        const CpField *field = cp_fields_at(run->fields, i);
        if (!g_str_has_prefix(field->name, "env.") ||
            g_ascii_strcasecmp(field->value, "default") == 0)
            continue;
        g_autofree char *setting =
            g_strconcat(field->name + strlen("env."), "=", field->value, NULL);
        if (!strstr(command, setting))
            g_string_append_printf(text, "%s ", setting);
    }
    return g_string_free(g_string_append(text, command), FALSE);
}

void cp_track_list_commands(const CpTrack *track, GPtrArray *commands)
{
    guint first = commands->len;
    for (guint i = 0; i < track->series.runs->len; i++) {
        g_autofree char *command = command_of(track->series.runs->pdata[i]);
        if (!command || g_ptr_array_find_with_equal_func(commands, command, g_str_equal, NULL))
            continue;
        if (commands->len - first == MAX_COMMANDS) {
            g_ptr_array_add(commands, g_strdup_printf("# and others, of %u runs in all",
                                                      track->series.runs->len));
            return;
        }
        g_ptr_array_add(commands, g_steal_pointer(&command));
    }
}
