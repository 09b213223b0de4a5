#include "config.h"
#include "recording/profile/profile.h"

#include <sys/stat.h>

#include "recording/profile/store.h"

/* A rate over a shorter time, as at the last reading, is mostly rounding. */
enum { SHORTEST_RATE_NS = 20 * 1000 * 1000, MISSING_FILES_NAMED = 3, MAX_ANCESTORS = 64 };
enum { MAX_SYMBOLS_MIB = 64 };

typedef struct {
    CpProfile *profile;
    const CpProfileVisitor *visitor;
    gpointer data;
} Visit;

static void take_event(const CpTraceEvent *event, gpointer data)
{
    const Visit *visit = data;
    const CpTraceProcess *traced = event->member->process;
    if ((event->kind != CP_TRACE_COLLECTIVE && event->kind != CP_TRACE_P2P) || !event->name ||
        !cp_profile_is_time(event->start_ns) || !cp_profile_is_time(event->duration_ns))
        return;
    CpProfileHost *host = cp_profile_find_host(visit->profile, traced->host->name);
    CpProfileProcess *process =
        host ? cp_profile_find_process(visit->profile, host, (int)traced->pid) : NULL;
    const CpProfileOperation *operation =
        cp_profile_find_operation(visit->profile, event->name, CP_ACTIVITY_COMMUNICATING, FALSE);
    if (!process || !operation)
        return;
    process->of_command = TRUE;
    if (event->member->job_rank >= 0)
        process->rank = (int)event->member->job_rank;
    const CpProfileSpan span = {
        .process = process,
        .operation = operation,
        .start_ns = event->start_ns + host->offset_ns,
        .end_ns = event->start_ns + event->duration_ns + host->offset_ns,
        .blocked_ns = event->blocked_ns >= 0 ? MIN(event->blocked_ns, event->duration_ns)
                                             : event->duration_ns,
        .bytes = MAX(event->size_bytes, -1),
    };
    visit->visitor->collective(&span, visit->data);
}

void cp_profile_visit(CpProfile *profile, const CpProfileVisitor *visitor, gpointer data)
{
    GArray *files = profile->store->files;
    for (guint i = 0; i < files->len; i++)
        cp_profile_read_file(profile, &g_array_index(files, CpProfileFile, i), visitor, data);
    if (visitor->collective && profile->recording)
        cp_recording_each_event(profile->recording, take_event, &(Visit){profile, visitor, data});
}

/* The tallies write to what the profile owns, and hands out as constant. */
static void tally_sample(const CpProfileSample *sample, gpointer data)
{
    CpProfile *profile = data;
    profile->samples++;
    profile->sampled_ns += sample->weight_ns;
    profile->heaviest_sample_ns = MAX(profile->heaviest_sample_ns, sample->weight_ns);
    ((CpFunction *)sample->stack->function)->self_ns += sample->weight_ns;
    ((CpProfileProcess *)sample->process)->sampled_ns[sample->stack->activity] += sample->weight_ns;
}

static void tally_reading(const CpProfileReading *reading, gpointer data G_GNUC_UNUSED)
{
    CpProfileSeries *series = (CpProfileSeries *)reading->series;
    double length_ns = (double)(reading->end_ns - reading->start_ns);
    series->readings++;
    series->covered_ns += length_ns;
    if (cp_host_metric_is_level(series->metric)) {
        series->total += reading->value * length_ns;
        series->peak = MAX(series->peak, reading->value);
    } else {
        series->total += reading->value;
        series->peak = MAX(series->peak, reading->value * 1e9 / MAX(length_ns, SHORTEST_RATE_NS));
        ((CpProfileHost *)series->host)->totals[series->metric] += reading->value;
    }
}

static void tally_span(const CpProfileSpan *span, gpointer data)
{
    CpProfileOperation *operation = (CpProfileOperation *)span->operation;
    CpProfileProcess *process = (CpProfileProcess *)span->process;
    ((CpProfile *)data)->spans++;
    operation->count++;
    operation->total_ns += (double)(span->end_ns - span->start_ns);
    operation->bytes += (double)MAX(span->bytes, 0);
    if (span->gpu) {
        ((CpProfileGpu *)span->gpu)->works++;
        ((CpProfileGpu *)span->gpu)->busy_ns[operation->activity] += (double)span->blocked_ns;
    } else {
        process->collectives++;
        process->collective_ns += (double)span->blocked_ns;
    }
}

static void inherit_from_command(CpProfileProcess *process)
{
    const CpProfileProcess *ancestor = process;
    for (int i = 0; i < MAX_ANCESTORS && ancestor; i++) {
        process->of_command |= ancestor->of_command;
        if (process->rank < 0)
            process->rank = ancestor->rank;
        ancestor = g_hash_table_lookup(process->host->processes_by_pid,
                                       GINT_TO_POINTER(ancestor->parent_pid));
    }
}

static void note_missing_symbols(CpProfile *profile)
{
    g_autoptr(GPtrArray) paths = cp_symbols_missing(profile->stacks->symbols);
    if (paths->len == 0)
        return;
#ifdef HAVE_LIBDW
    const char *remedy = "gone or changed since; report where they are, or record with "
                         "'commsperf record', which keeps the names";
#else
    const char *remedy = "this build cannot read symbols; install libdw-dev and build again";
#endif
    gboolean has_more = paths->len > MISSING_FILES_NAMED;
    g_ptr_array_set_size(paths, (int)MIN(paths->len, MISSING_FILES_NAMED));
    g_ptr_array_add(paths, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)paths->pdata);
    cp_profile_add_note(profile, NULL, "symbols", "no function names for %s%s: %s", names,
                        has_more ? " and others" : "", remedy);
}

static gboolean read_totals(CpProfile *profile, const char *path, GError **error)
{
    static const CpProfileVisitor tallies = {tally_sample, tally_reading, tally_span, tally_span};
    cp_profile_visit(profile, &tallies, profile);
    if (profile->launches->len == 0) {
        const CpProfileNote *cause = profile->notes->len ? profile->notes->pdata[0] : NULL;
        g_set_error(error, CP_RECORDING_ERROR, CP_RECORDING_ERROR_INVALID, "%s: %s", path,
                    cause && cause->hosts->len == 0
                        ? cause->text
                        : "no recorded command; make a recording with 'commsperf record'");
        return FALSE;
    }
    for (guint i = 0; i < profile->launches->len; i++) {
        const CpProfileLaunch *launch = profile->launches->pdata[i];
        CpProfileHost *host = (CpProfileHost *)launch->process->host;
        gboolean is_first = launch == host->launches->pdata[0];
        host->start_ns = is_first ? launch->start_ns : MIN(host->start_ns, launch->start_ns);
        host->end_ns = is_first ? launch->end_ns : MAX(host->end_ns, launch->end_ns);
        profile->start_ns = i ? MIN(profile->start_ns, launch->start_ns) : launch->start_ns;
        profile->end_ns = i ? MAX(profile->end_ns, launch->end_ns) : launch->end_ns;
    }
    profile->end_ns = MAX(profile->end_ns, profile->start_ns + 1);
    for (guint i = 0; i < profile->processes->len; i++)
        inherit_from_command(profile->processes->pdata[i]);
    note_missing_symbols(profile);
    profile->store->is_complete = profile->stacks->is_complete = TRUE;
    return TRUE;
}

gboolean cp_profile_recognise(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".cpu" CP_PROFILE_SUFFIX))
            return TRUE;
    return FALSE;
}

/* The recorders' files come first, since they number the GPUs that the others speak of. */
static int compare_files(gconstpointer left, gconstpointer right)
{
    const char *a = ((const CpProfileFile *)left)->path, *b = ((const CpProfileFile *)right)->path;
    const char *later = ".gpu" CP_PROFILE_SUFFIX;
    int order = g_str_has_suffix(a, later) - g_str_has_suffix(b, later);
    return order ? order : strverscmp(a, b);
}

static void restore_symbols(CpProfile *profile, const char *path, gint64 bytes)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *kept = NULL;
    if (bytes > MAX_SYMBOLS_MIB << 20)
        cp_profile_add_note(profile, NULL, "symbols", "%s is left out: it is larger than %d MiB",
                            path, MAX_SYMBOLS_MIB);
    else if (g_file_get_contents(path, &kept, NULL, &error))
        cp_symbols_restore(profile->stacks->symbols, kept);
    else
        cp_profile_add_note(profile, NULL, "symbols", "%s", error->message);
}

static gboolean list_files(CpProfile *profile, const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (g_str_has_prefix(name, "._") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (g_str_has_suffix(name, CP_PROFILE_SUFFIX))
            g_array_append_vals(profile->store->files,
                                &(CpProfileFile){.path = g_steal_pointer(&path)}, 1);
        else if (g_str_has_suffix(name, CP_SYMBOLS_SUFFIX))
            restore_symbols(profile, path, status.st_size);
    }
    g_array_sort(profile->store->files, compare_files);
    return entries != NULL;
}

CpProfile *cp_profile_open(CpRecording *recording, GError **error)
{
    g_autoptr(CpProfile) profile = cp_profile_new();
    if (!list_files(profile, recording->path, error))
        return NULL;
    profile->recording = recording;
    profile->clocks = cp_clocks_join(recording);
    return read_totals(profile, recording->path, error) ? g_steal_pointer(&profile) : NULL;
}

CpProfile *cp_profile_open_file(const char *path, GError **error)
{
    g_autoptr(CpProfile) profile = cp_profile_new();
    g_array_append_vals(profile->store->files, &(CpProfileFile){.path = g_strdup(path)}, 1);
    return read_totals(profile, path, error) ? g_steal_pointer(&profile) : NULL;
}

gboolean cp_profile_keep_symbols(const char *path, GError **error)
{
    g_autoptr(CpProfile) profile = cp_profile_open_file(path, error);
    if (!profile)
        return FALSE;
    g_autofree char *text = cp_symbols_describe(profile->stacks->symbols);
    g_autofree char *beside = g_strconcat(path, CP_SYMBOLS_SUFFIX, NULL);
    return !*text || g_file_set_contents_full(beside, text, -1,
                                              G_FILE_SET_CONTENTS_CONSISTENT |
                                                  G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                              0666, error);
}
