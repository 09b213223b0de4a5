/* Decodes one .profile file (core/profile_format.h). */
#include "config.h"

#include <errno.h>
#include <stdio.h>

#include "recording/profile/store.h"

typedef struct {
    const CpProfileSeries *series; /* NULL for a metric of a later release */
    gboolean has_level;
    gint64 level, level_since_ns;
} Slot;

typedef struct {
    CpProfile *profile;
    const CpProfileVisitor *visitor;
    gpointer data;
    gboolean is_first_pass;

    CpProfileHost *host;
    CpProfileLaunch *launch; /* in the first pass only */
    int pid;
    gboolean all_cpus;
    double sample_weight_ns;
    gint64 last_ns;
    CpUnwinder *unwinder;
    GArray *slots;                /* of Slot, by the file's id less one */
    GHashTable *gpu_names, *gpus; /* by the file's ids */
} Reader;

typedef struct {
    gint64 time_ns; /* on the joined clock */
    const void *body;
    char *tail; /* followed by a zero */
    gsize tail_bytes;
} Record;

static gboolean take_host_fact(Reader *reader, const char *key, char *value)
{
    CpProfileHost *host = reader->host;
    if (strcmp(key, "cores") == 0) {
        host->cores = (guint)g_ascii_strtoull(value, NULL, 10);
    } else if (strcmp(key, "gpu_trace") == 0) {
        host->gpu_traced = TRUE;
    } else if (strcmp(key, "address") == 0) {
        g_ptr_array_add(host->addresses, (gpointer)cp_profile_keep(reader->profile, value));
    } else if (strcmp(key, "link") == 0) {
        const char *name = cp_profile_keep(reader->profile, strsep(&value, " "));
        g_hash_table_insert(host->link_megabits, (gpointer)name,
                            GUINT_TO_POINTER(value ? g_ascii_strtoull(value, NULL, 10) : 0));
    } else if (strcmp(key, "gpu") == 0) {
        guint number = (guint)g_ascii_strtoull(strsep(&value, " "), NULL, 10);
        const char *uuid = strsep(&value, " ");
        CpProfileGpu *gpu = value ? cp_profile_find_gpu(reader->profile, host, uuid, number) : NULL;
        if (!gpu)
            return FALSE;
        gpu->model = cp_profile_keep(reader->profile, value);
    }
    return TRUE;
}

static gboolean take_fact(Reader *reader, const Record *record)
{
    char *value = record->tail;
    const char *key = strsep(&value, "=");
    if (!value)
        return FALSE;
    if (!reader->host)
        return strcmp(key, "host") == 0 &&
               (reader->host = cp_profile_find_host(reader->profile, value));
    if (strcmp(key, "pid") == 0)
        reader->pid = (int)g_ascii_strtoull(value, NULL, 10);
    else if (reader->is_first_pass)
        return take_host_fact(reader, key, value);
    return TRUE;
}

static gboolean take_note(Reader *reader, const Record *record)
{
    char *text = record->tail;
    const char *source = strsep(&text, "=");
    if (!text)
        return FALSE;
    cp_profile_add_note(reader->profile, reader->host, source, "%s", text);
    if (strcmp(source, CP_PROFILE_GPU_WORK_SOURCE) == 0)
        reader->host->gpu_traced = FALSE;
    return TRUE;
}

static gboolean take_start(Reader *reader, const Record *record)
{
    const CpRecordStart *start = record->body;
    reader->sample_weight_ns = start->rate_hz > 0 ? 1e9 / start->rate_hz : 0;
    reader->all_cpus = start->all_cpus;
    if (!reader->is_first_pass)
        return TRUE;
    CpProfileProcess *process = cp_profile_find_process(reader->profile, reader->host, start->pid);
    process->of_command = TRUE;
    process->rank = start->rank;
    reader->launch = g_new(CpProfileLaunch, 1);
    *reader->launch = (CpProfileLaunch){.process = process,
                                        .command = cp_profile_keep(reader->profile, record->tail),
                                        .start_ns = record->time_ns,
                                        .end_ns = record->time_ns,
                                        .rate_hz = start->rate_hz,
                                        .all_cpus = start->all_cpus,
                                        .kernel_sampled = start->kernel_sampled};
    g_ptr_array_add(reader->profile->launches, reader->launch);
    g_ptr_array_add(reader->host->launches, reader->launch);
    return TRUE;
}

static gboolean take_end(Reader *reader, const Record *record)
{
    if (reader->launch) {
        reader->launch->ended = TRUE;
        reader->launch->status = ((const CpRecordEnd *)record->body)->status;
        reader->launch->end_ns = MAX(record->time_ns, reader->launch->start_ns);
    }
    return TRUE;
}

static gboolean take_series(Reader *reader, const Record *record)
{
    const CpRecordSeries *series = record->body;
    Slot slot = {0};
    if (cp_host_metric_name(series->metric))
        slot.series =
            cp_profile_find_series(reader->profile, reader->host, series->metric, record->tail);
    g_array_append_val(reader->slots, slot);
    return series->id == reader->slots->len;
}

static void give_reading(const Reader *reader, const CpProfileSeries *series, gint64 start_ns,
                         gint64 end_ns, gint64 value)
{
    const CpProfileReading reading = {series, start_ns, MAX(start_ns, end_ns), (double)value};
    reader->visitor->reading(&reading, reader->data);
}

static void end_level(const Reader *reader, const Slot *slot, gint64 time_ns)
{
    if (slot->has_level)
        give_reading(reader, slot->series, slot->level_since_ns, time_ns, slot->level);
}

static gboolean take_values(Reader *reader, const Record *record)
{
    const CpRecordValues *values = record->body;
    const CpRecordChange *changes = (const void *)record->tail;
    if (values->count > record->tail_bytes / sizeof *changes ||
        !cp_profile_is_time(values->since_ns))
        return FALSE;
    for (guint i = 0; i < values->count && reader->visitor->reading; i++) {
        if (changes[i].id == 0 || changes[i].id > reader->slots->len)
            return FALSE;
        Slot *slot = &g_array_index(reader->slots, Slot, changes[i].id - 1);
        if (!slot->series || changes[i].value < 0)
            continue;
        if (cp_host_metric_is_level(slot->series->metric)) {
            end_level(reader, slot, record->time_ns);
            *slot = (Slot){slot->series, TRUE, changes[i].value, record->time_ns};
        } else {
            give_reading(reader, slot->series, values->since_ns + reader->host->offset_ns,
                         record->time_ns, changes[i].value);
        }
    }
    return TRUE;
}

static gboolean take_sample(Reader *reader, const Record *record)
{
    const CpRecordSample *body = record->body;
    if (body->depth > record->tail_bytes / sizeof(guint64) || body->timer >= CP_SAMPLE_TIMERS)
        return FALSE;
    if (!reader->unwinder || reader->sample_weight_ns == 0)
        return TRUE;
    CpProfileProcess *process = cp_profile_find_process(reader->profile, reader->host, body->pid);
    const CpProfileSample sample = {
        .process = process,
        .stack = cp_unwinder_find(reader->unwinder, body, (const void *)record->tail),
        .time_ns = record->time_ns,
        .weight_ns = reader->sample_weight_ns,
        .tid = body->tid,
        .cpu = body->cpu,
        .timer = body->timer,
    };
    if (process && sample.stack) {
        process->of_command |= !reader->all_cpus;
        reader->visitor->sample(&sample, reader->data);
    }
    return TRUE;
}

static gboolean take_map(Reader *reader, const Record *record)
{
    if (reader->unwinder)
        cp_unwinder_add_map(reader->unwinder, record->body, record->tail);
    return TRUE;
}

static gboolean take_task(Reader *reader, const Record *record)
{
    const CpRecordTask *task = record->body;
    if (reader->unwinder)
        cp_unwinder_add_task(reader->unwinder, task, record->tail);
    if (!reader->is_first_pass || task->pid != task->tid || task->change == CP_TASK_EXITED)
        return TRUE;
    CpProfileProcess *process = cp_profile_find_process(reader->profile, reader->host, task->pid);
    if (task->change == CP_TASK_FORKED)
        process->name =
            cp_profile_find_process(reader->profile, reader->host, task->parent_pid)->name;
    else
        process->name = cp_profile_keep(reader->profile, record->tail);
    if (task->parent_pid && !process->parent_pid)
        process->parent_pid = task->parent_pid;
    return TRUE;
}

static gboolean take_kernel_symbol(Reader *reader, const Record *record)
{
    const CpRecordName *name = record->body;
    if (reader->unwinder)
        cp_unwinder_add_kernel_symbol(reader->unwinder, name->id, record->tail);
    return TRUE;
}

static gboolean take_lost(Reader *reader, const Record *record)
{
    const CpRecordLost *lost = record->body;
    if (reader->is_first_pass) {
        reader->profile->lost_samples += (double)MAX(lost->samples, 0);
        reader->profile->lost_gpu_work += (double)MAX(lost->gpu_work, 0);
    }
    return TRUE;
}

static gboolean take_gpu_name(Reader *reader, const Record *record)
{
    const CpRecordName *name = record->body;
    g_hash_table_insert(reader->gpu_names, GUINT_TO_POINTER(name->id), g_strdup(record->tail));
    return TRUE;
}

static gboolean take_gpu_device(Reader *reader, const Record *record)
{
    const CpRecordName *name = record->body;
    CpProfileGpu *gpu = cp_profile_find_gpu(reader->profile, reader->host, record->tail, name->id);
    g_hash_table_insert(reader->gpus, GUINT_TO_POINTER(name->id), gpu);
    return gpu != NULL;
}

static gboolean take_gpu_work(Reader *reader, const Record *record)
{
    const CpRecordGpuWork *work = record->body;
    if (!cp_profile_is_time(work->end_ns) ||
        work->end_ns + reader->host->offset_ns < record->time_ns)
        return FALSE;
    if (!reader->visitor->gpu_work)
        return TRUE;
    const char *name = g_hash_table_lookup(reader->gpu_names, GUINT_TO_POINTER(work->name));
    const CpProfileGpu *gpu = g_hash_table_lookup(reader->gpus, GUINT_TO_POINTER(work->device));
    name = name ? name : "[unnamed]";
    CpProfileSpan span = {
        .process = cp_profile_find_process(reader->profile, reader->host, reader->pid),
        .operation = cp_profile_find_operation(reader->profile, name,
                                               cp_name_gpu_activity(name, work->bytes < 0), TRUE),
        .gpu = gpu ? gpu : cp_profile_find_gpu(reader->profile, reader->host, "", work->device),
        .stream = work->stream,
        .start_ns = record->time_ns,
        .end_ns = work->end_ns + reader->host->offset_ns,
        .bytes = MAX(work->bytes, -1),
    };
    span.blocked_ns = span.end_ns - span.start_ns;
    if (span.process && span.operation && span.gpu)
        reader->visitor->gpu_work(&span, reader->data);
    return span.gpu != NULL;
}

static const struct {
    gsize body_bytes;
    gboolean (*take)(Reader *reader, const Record *record); /* false if it is damaged */
    gboolean tells_time;
} kinds[CP_RECORD_TYPES] = {
    [CP_RECORD_FACT] = {0, take_fact, TRUE},
    [CP_RECORD_NOTE] = {0, take_note, TRUE},
    [CP_RECORD_START] = {sizeof(CpRecordStart), take_start, TRUE},
    [CP_RECORD_END] = {sizeof(CpRecordEnd), take_end, TRUE},
    [CP_RECORD_SERIES] = {sizeof(CpRecordSeries), take_series, TRUE},
    [CP_RECORD_VALUES] = {sizeof(CpRecordValues), take_values, TRUE},
    [CP_RECORD_SAMPLE] = {sizeof(CpRecordSample), take_sample, TRUE},
    [CP_RECORD_MAP] = {sizeof(CpRecordMap), take_map, FALSE},
    [CP_RECORD_TASK] = {sizeof(CpRecordTask), take_task, FALSE},
    [CP_RECORD_KERNEL_SYMBOL] = {sizeof(CpRecordName), take_kernel_symbol, FALSE},
    [CP_RECORD_LOST] = {sizeof(CpRecordLost), take_lost, FALSE},
    [CP_RECORD_GPU_NAME] = {sizeof(CpRecordName), take_gpu_name, FALSE},
    [CP_RECORD_GPU_DEVICE] = {sizeof(CpRecordName), take_gpu_device, FALSE},
    [CP_RECORD_GPU_WORK] = {sizeof(CpRecordGpuWork), take_gpu_work, FALSE},
};

static gboolean take_record(Reader *reader, const CpRecordHead *head, char *rest)
{
    if (head->type >= CP_RECORD_TYPES || !kinds[head->type].take)
        return TRUE;
    gsize rest_bytes = head->bytes - sizeof *head, body_bytes = kinds[head->type].body_bytes;
    if (rest_bytes < body_bytes || !cp_profile_is_time(head->time_ns) ||
        (!reader->host && head->type != CP_RECORD_FACT))
        return FALSE;
    rest[rest_bytes] = '\0';
    const Record record = {head->time_ns + (reader->host ? reader->host->offset_ns : 0), rest,
                           rest + body_bytes, rest_bytes - body_bytes};
    if (reader->host && kinds[head->type].tells_time)
        reader->last_ns = MAX(reader->last_ns, record.time_ns);
    return kinds[head->type].take(reader, &record);
}

/* A last record that was cut short is no damage: the recorder was killed, or is still writing. */
static gboolean take_records(Reader *reader, FILE *in, gint64 limit_bytes, gint64 *good_bytes)
{
    char magic[CP_PROFILE_MAGIC_BYTES];
    *good_bytes = 0;
    if (fread(magic, sizeof magic, 1, in) == 1 &&
        memcmp(magic, CP_PROFILE_MAGIC, sizeof magic) != 0)
        return FALSE;
    g_autofree char *rest = g_malloc(CP_PROFILE_MAX_RECORD_BYTES);
    CpRecordHead head;
    for (*good_bytes = sizeof magic;
         *good_bytes < limit_bytes && fread_unlocked(&head, sizeof head, 1, in) == 1;
         *good_bytes += head.bytes) {
        if (head.bytes < sizeof head || head.bytes > CP_PROFILE_MAX_RECORD_BYTES)
            return FALSE;
        if (fread_unlocked(rest, 1, head.bytes - sizeof head, in) != head.bytes - sizeof head)
            break;
        if (!take_record(reader, &head, rest))
            return FALSE;
    }
    return !ferror(in);
}

void cp_profile_read_file(CpProfile *profile, CpProfileFile *file, const CpProfileVisitor *visitor,
                          gpointer data)
{
    FILE *in = fopen(file->path, "rbe");
    if (!in) {
        cp_profile_add_note(profile, NULL, "recording", "cannot read %s: %s", file->path,
                            g_strerror(errno));
        return;
    }
    Reader reader = {
        .profile = profile,
        .visitor = visitor,
        .data = data,
        .is_first_pass = !profile->store->is_complete,
        .last_ns = -CP_PROFILE_MAX_TIME_NS,
        .unwinder = visitor->sample ? cp_unwinder_new(profile->stacks) : NULL,
        .slots = g_array_new(FALSE, FALSE, sizeof(Slot)),
        .gpu_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .gpus = g_hash_table_new(NULL, NULL),
    };
    if (!take_records(&reader, in, reader.is_first_pass ? G_MAXINT64 : file->good_bytes,
                      &file->good_bytes))
        cp_profile_add_note(profile, NULL, "recording",
                            "%s is damaged at byte %" G_GINT64_FORMAT "; the rest is left out",
                            file->path, file->good_bytes);
    for (guint i = 0; i < reader.slots->len; i++)
        end_level(&reader, &g_array_index(reader.slots, Slot, i), reader.last_ns);
    if (reader.launch && !reader.launch->ended)
        reader.launch->end_ns = reader.last_ns;

    g_clear_pointer(&reader.unwinder, cp_unwinder_free);
    g_array_unref(reader.slots);
    g_hash_table_unref(reader.gpu_names);
    g_hash_table_unref(reader.gpus);
    fclose(in);
}
