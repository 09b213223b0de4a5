#include "config.h"
#include "recording/profile/store.h"

enum { MAX_GPUS = 256 }; /* of a host */

static void free_host(gpointer data)
{
    CpProfileHost *host = data;
    g_ptr_array_unref(host->launches);
    g_ptr_array_unref(host->processes);
    g_ptr_array_unref(host->series);
    g_ptr_array_unref(host->gpus);
    g_ptr_array_unref(host->addresses);
    g_hash_table_unref(host->link_megabits);
    g_hash_table_unref(host->processes_by_pid);
    g_hash_table_unref(host->series_by_key);
    g_free(host);
}

static void free_note(gpointer data)
{
    CpProfileNote *note = data;
    g_ptr_array_unref(note->hosts);
    g_free(note);
}

static void clear_file(gpointer data)
{
    g_free(((CpProfileFile *)data)->path);
}

CpProfile *cp_profile_new(void)
{
    CpProfile *profile = g_new0(CpProfile, 1);
    profile->hosts = g_ptr_array_new_with_free_func(free_host);
    profile->launches = g_ptr_array_new_with_free_func(g_free);
    profile->processes = g_ptr_array_new_with_free_func(g_free);
    profile->series = g_ptr_array_new_with_free_func(g_free);
    profile->operations = g_ptr_array_new_with_free_func(g_free);
    profile->notes = g_ptr_array_new_with_free_func(free_note);
    profile->stacks = cp_stacks_new();

    struct CpProfileStore *store = profile->store = g_new0(struct CpProfileStore, 1);
    store->files = g_array_new(FALSE, FALSE, sizeof(CpProfileFile));
    g_array_set_clear_func(store->files, clear_file);
    store->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store->operations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store->notes = g_hash_table_new(NULL, NULL);
    store->texts = g_string_chunk_new(1 << 12);
    return profile;
}

void cp_profile_free(CpProfile *profile)
{
    if (!profile)
        return;
    g_array_unref(profile->store->files);
    g_hash_table_unref(profile->store->hosts);
    g_hash_table_unref(profile->store->operations);
    g_hash_table_unref(profile->store->notes);
    g_string_chunk_free(profile->store->texts);
    g_free(profile->store);
    g_ptr_array_unref(profile->hosts);
    g_ptr_array_unref(profile->launches);
    g_ptr_array_unref(profile->processes);
    g_ptr_array_unref(profile->series);
    g_ptr_array_unref(profile->operations);
    g_ptr_array_unref(profile->notes);
    cp_stacks_free(profile->stacks);
    g_clear_pointer(&profile->clocks, cp_clocks_free);
    g_free(profile);
}

const char *cp_profile_keep(CpProfile *profile, const char *text)
{
    return cp_name_keep(profile->store->texts, text);
}

CpProfileHost *cp_profile_find_host(CpProfile *profile, const char *name)
{
    CpProfileHost *host = g_hash_table_lookup(profile->store->hosts, name);
    if (host || profile->store->is_complete)
        return host;
    gint64 offset_ns = profile->clocks ? cp_clocks_offset_ns(profile->clocks, name) : 0;
    host = g_new0(CpProfileHost, 1);
    host->name = cp_profile_keep(profile, name);
    host->offset_ns = CLAMP(offset_ns, -CP_PROFILE_MAX_TIME_NS, CP_PROFILE_MAX_TIME_NS);
    host->launches = g_ptr_array_new();
    host->processes = g_ptr_array_new();
    host->series = g_ptr_array_new();
    host->gpus = g_ptr_array_new_with_free_func(g_free);
    host->addresses = g_ptr_array_new();
    host->link_megabits = g_hash_table_new(g_str_hash, g_str_equal);
    host->processes_by_pid = g_hash_table_new(NULL, NULL);
    host->series_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_add(profile->hosts, host);
    g_hash_table_insert(profile->store->hosts, g_strdup(name), host);
    return host;
}

CpProfileProcess *cp_profile_find_process(CpProfile *profile, CpProfileHost *host, int pid)
{
    CpProfileProcess *process = g_hash_table_lookup(host->processes_by_pid, GINT_TO_POINTER(pid));
    if (process || profile->store->is_complete)
        return process;
    process = g_new(CpProfileProcess, 1);
    *process = (CpProfileProcess){.host = host,
                                  .index = profile->processes->len,
                                  .name = pid == 0 ? "idle" : "unknown",
                                  .pid = pid,
                                  .rank = -1};
    g_ptr_array_add(profile->processes, process);
    g_ptr_array_add(host->processes, process);
    g_hash_table_insert(host->processes_by_pid, GINT_TO_POINTER(pid), process);
    return process;
}

static char *series_key(CpHostMetric metric, const char *subject)
{
    return g_strconcat(cp_host_metric_name(metric), " ", subject, NULL);
}

CpProfileSeries *cp_profile_find_series(CpProfile *profile, CpProfileHost *host,
                                        CpHostMetric metric, const char *subject)
{
    subject = cp_profile_keep(profile, subject);
    g_autofree char *key = series_key(metric, subject);
    CpProfileSeries *series = g_hash_table_lookup(host->series_by_key, key);
    if (series || profile->store->is_complete)
        return series;
    series = g_new(CpProfileSeries, 1);
    *series = (CpProfileSeries){
        .host = host, .index = profile->series->len, .metric = metric, .subject = subject};
    g_ptr_array_add(profile->series, series);
    g_ptr_array_add(host->series, series);
    g_hash_table_insert(host->series_by_key, g_steal_pointer(&key), series);
    return series;
}

const CpProfileSeries *cp_profile_series(const CpProfileHost *host, CpHostMetric metric,
                                         const char *subject)
{
    static const CpProfileSeries absent = {.subject = ""};
    g_autofree char *key = series_key(metric, subject);
    const CpProfileSeries *series = g_hash_table_lookup(host->series_by_key, key);
    return series ? series : &absent;
}

const CpProfileSeries *cp_profile_numbered_series(const CpProfileHost *host, CpHostMetric metric,
                                                  gint64 number)
{
    char subject[24];
    g_snprintf(subject, sizeof subject, "%" G_GINT64_FORMAT, number);
    return cp_profile_series(host, metric, subject);
}

CpProfileOperation *cp_profile_find_operation(CpProfile *profile, const char *name,
                                              CpActivity activity, gboolean on_gpu)
{
    CpProfileOperation *operation = g_hash_table_lookup(profile->store->operations, name);
    if (operation || profile->store->is_complete)
        return operation;
    g_autofree char *readable = cp_name_demangle(name);
    operation = g_new(CpProfileOperation, 1);
    *operation = (CpProfileOperation){.index = profile->operations->len,
                                      .name = cp_profile_keep(profile, readable),
                                      .activity = activity,
                                      .on_gpu = on_gpu};
    g_ptr_array_add(profile->operations, operation);
    g_hash_table_insert(profile->store->operations, g_strdup(name), operation);
    return operation;
}

CpProfileGpu *cp_profile_find_gpu(CpProfile *profile, CpProfileHost *host, const char *uuid,
                                  guint number)
{
    gboolean is_taken = FALSE;
    guint highest = 0;
    for (guint i = 0; i < host->gpus->len; i++) {
        CpProfileGpu *gpu = host->gpus->pdata[i];
        if (*uuid ? strcmp(gpu->uuid, uuid) == 0 : gpu->number == number)
            return gpu;
        is_taken |= gpu->number == number;
        highest = MAX(highest, gpu->number);
    }
    if (profile->store->is_complete || host->gpus->len == MAX_GPUS)
        return NULL;
    CpProfileGpu *gpu = g_new(CpProfileGpu, 1);
    *gpu = (CpProfileGpu){.number = is_taken ? highest + 1 : number,
                          .uuid = cp_profile_keep(profile, uuid),
                          .model = ""};
    g_ptr_array_add(host->gpus, gpu);
    return gpu;
}

void cp_profile_add_note(CpProfile *profile, const CpProfileHost *host, const char *source,
                         const char *format, ...)
{
    if (profile->store->is_complete)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *written = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *text = cp_profile_keep(profile, written);
    CpProfileNote *note = g_hash_table_lookup(profile->store->notes, text);
    if (!note) {
        note = g_new(CpProfileNote, 1);
        *note = (CpProfileNote){cp_profile_keep(profile, source), text, g_ptr_array_new()};
        g_ptr_array_add(profile->notes, note);
        g_hash_table_insert(profile->store->notes, (gpointer)text, note);
    }
    if (host && !g_ptr_array_find(note->hosts, host->name, NULL))
        g_ptr_array_add(note->hosts, (gpointer)host->name);
}
