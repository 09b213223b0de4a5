/* Our tarballs and result folders: docs/tarball.md. */
#include "config.h"

#include "parsers/json.h"
#include "parsers/members.h"
#include "results/cells.h"

enum { FORMAT_VERSION = 1 };

typedef struct {
    CpMembers *members;
    CpMember *mark; /* the manifest, whose reading takes the results */
    const char *root;
    const json_t *manifest;
} Job;

static gboolean is_in_recording(const CpMembers *members, const char *path)
{
    const char *recording = strstr(path, "/recording/");
    const char *runs = recording ? g_strrstr_len(path, recording - path, "/runs/") : NULL;
    g_autofree char *root = runs ? g_strndup(path, (gsize)(runs - path)) : NULL;
    return root && cp_members_find(members, root, "manifest.json") &&
           cp_members_find(members, root, "runs.jsonl");
}

static gboolean is_node_file(const char *path)
{
    const char *nodes = g_strrstr(path, "/nodes/");
    return nodes && !strchr(nodes + strlen("/nodes/"), '/') && g_str_has_suffix(path, ".txt");
}

static CpRole role(const CpMembers *members, const char *path)
{
    /* A recorder's empty mark tells that the run has a recording. */
    if (strstr(path, "/runs/") && strstr(path, "/recording/launch."))
        return CP_ROLE_HOLD;
    if (is_in_recording(members, path))
        return CP_ROLE_SKIP;
    gboolean needed = g_str_has_suffix(path, "/manifest.json") ||
                      g_str_has_suffix(path, "/runs.jsonl") || is_node_file(path);
    return needed ? CP_ROLE_HOLD : CP_ROLE_READ;
}

/* Each run's last word, by folder, in the order of first mention. */
static json_t *read_journal(const Job *job, CpMember *member)
{
    json_t *entries = json_object();
    g_autoptr(CpText) text = cp_members_use_text(job->members, member);
    for (const char *line; (line = cp_text_line(text));) {
        g_autofree char *valid = g_utf8_make_valid(line, -1);
        g_autoptr(json_t) entry = json_loads(valid, 0, NULL);
        const char *folder = cp_json_string(entry, "folder");
        if (!folder && *line)
            cp_reading_note(&member->reading, text->line, "passed over, as the line is cut short");
        else if (folder && json_object_get(entries, folder))
            json_object_update(json_object_get(entries, folder), entry);
        else if (folder)
            json_object_set(entries, folder, entry);
    }
    return entries;
}

static void apply_manifest(const Job *job, CpRun *run)
{
    static const char *const facts[] = {"testset",   "description",       "launcher",
                                        "slurm_job", "commsperf_version", NULL};
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)job->manifest, key, value)
    {
        const char *text = json_string_value(value);
        if (!text || !*text)
            continue;
        if (g_strv_contains(facts, key) || g_str_has_prefix(key, "label.")) {
            g_autofree char *name = g_strconcat("info.", key, NULL);
            cp_fields_set(run->fields, name, text);
        } else if (g_str_equal(key, "job") || g_str_equal(key, "system") ||
                   (g_str_equal(key, "started") && !run->started)) {
            cp_cells_set_run(run, key, text);
        }
    }
    cp_run_set_text(&run->source, job->mark->archive ? job->mark->archive : job->root);
}

/* The log knows its tool best, and where it holds several runs, what each of them was. */
static gboolean log_knows_better(const CpRun *run, const char *key, guint runs_in_log)
{
    if (g_str_equal(key, "tool"))
        return run->tool != NULL;
    return runs_in_log > 1 && ((g_str_equal(key, "benchmark") && run->benchmark) ||
                               (g_str_equal(key, "ranks") && run->ranks != CP_NO_INTEGER));
}

static void apply_entry(CpRun *run, json_t *entry, guint runs_in_log)
{
    const char *key;
    json_t *value;
    json_object_foreach(entry, key, value)
    {
        CpJsonDigits digits;
        const char *text = cp_json_text(value, &digits);
        if (!text || (!*text && !g_str_has_prefix(key, "env.")) || g_str_equal(key, "detail") ||
            log_knows_better(run, key, runs_in_log))
            continue;
        if (g_str_equal(key, "warnings"))
            cp_run_warn(run, text);
        else
            cp_cells_set_run(run, g_str_equal(key, "seconds") ? "info.seconds" : key, text);
    }
}

/* The job saw how the program ended; the program may know why. */
static void apply_verdict(CpRun *run, const json_t *entry)
{
    const char *name = cp_json_string(entry, "status"), *detail = cp_json_string(entry, "detail");
    CpStatus status = CP_STATUS_TRUNCATED;
    if (name)
        cp_status_parse(name, &status);
    if (status == CP_STATUS_OK || run->status == CP_STATUS_WRONG)
        return;
    g_autofree char *own = g_steal_pointer(&run->detail);
    if (!detail || !*detail)
        run->detail = g_steal_pointer(&own);
    else if (own && run->status != CP_STATUS_TRUNCATED && !strstr(detail, own))
        run->detail = g_strconcat(detail, "; ", own, NULL);
    else
        run->detail = g_strdup(detail);
    run->status = status;
}

/* Any program may be a test, but one of those that we read owes a table. */
static CpRun *run_without_output(const json_t *entry)
{
    CpRun *run = cp_run_new();
    const char *tool = cp_json_string(entry, "tool");
    const char *benchmark = cp_json_string(entry, "benchmark");
    if (tool && g_strv_contains(cp_format_names, tool) && g_strcmp0(benchmark, "preflight") != 0)
        run->detail = g_strdup("its measurements are missing");
    else
        run->status = CP_STATUS_OK;
    return run;
}

static void add_runs(const Job *job, const char *folder, json_t *entry)
{
    g_autofree char *path = g_strconcat(job->root, "/", folder, NULL);
    CpMember *record = cp_members_find(job->members, path, "record.jsonl");
    CpMember *log = cp_members_find(job->members, path, "log.txt");
    if (record && log)
        log->fate = CP_MEMBER_DROPPED;
    g_autoptr(GPtrArray) runs = cp_members_use_runs(record ? record : log);
    if (runs->len == 0)
        g_ptr_array_add(runs, run_without_output(entry));
    g_autofree char *recording = g_strconcat(path, "/recording", NULL);
    g_autoptr(GPtrArray) recorded = cp_members_below(job->members, recording);
    for (guint i = 0; i < runs->len; i++) {
        CpRun *run = runs->pdata[i];
        if (recorded->len > 0)
            cp_fields_set(run->fields, "info.recording", strrchr(path, '/') + 1);
        apply_manifest(job, run);
        apply_entry(run, entry, runs->len);
        apply_verdict(run, entry);
        CpDigest id = {0};
        cp_digest_text(&id, run->job ? run->job : "");
        cp_digest_text(&id, folder);
        cp_digest_word(&id, i);
        g_free(run->id);
        run->id = cp_digest_name('r', id);
        cp_reading_add_run(&job->mark->reading, run);
    }
}

static void add_node(const Job *job, CpMember *member)
{
    g_autofree char *host = g_path_get_basename(member->path);
    host[strlen(host) - strlen(".txt")] = '\0';
    g_autoptr(CpNode) node = cp_node_new(cp_json_string(job->manifest, "job"), host);
    g_autoptr(CpText) text = cp_members_use_text(job->members, member);
    for (char *line; (line = cp_text_line(text)) && *text->ending;) {
        char *value = strchr(line, '=');
        if (!value)
            continue;
        *value++ = '\0';
        cp_fields_set(node->facts, line, value);
    }
    cp_reading_add_node(&job->mark->reading, node);
}

static void read_job(const Job *job)
{
    CpMember *journal = cp_members_find(job->members, job->root, "runs.jsonl");
    if (!journal) {
        cp_reading_fail(&job->mark->reading, 0, "runs.jsonl, which belongs beside it, is missing");
        return;
    }
    g_autoptr(json_t) entries = read_journal(job, journal);
    const char *folder;
    json_t *entry;
    json_object_foreach(entries, folder, entry) add_runs(job, folder, entry);
}

static gboolean assemble(CpMembers *members, CpMember *mark)
{
    if (!g_str_has_suffix(mark->path, "/manifest.json"))
        return FALSE;
    g_autofree char *root = g_strndup(mark->path, strlen(mark->path) - strlen("/manifest.json"));
    g_autoptr(CpText) text = cp_members_use_text(members, mark);
    g_autoptr(GBytes) bytes = cp_text_rest(text, G_MAXSIZE);
    g_autofree char *valid = g_utf8_make_valid(g_bytes_get_data(bytes, NULL), -1);
    if (!strstr(valid, "\"commsperf-results\"")) {
        mark->fate = CP_MEMBER_ALONE;
        return FALSE;
    }
    json_error_t error = {.text = "it is longer than the limit of 16 MiB"};
    g_autoptr(json_t) manifest =
        strlen(valid) > CP_TEXT_LONGEST_LINE ? NULL : json_loads(valid, 0, &error);
    gint64 version = cp_json_integer(manifest, "version");
    Job job = {members, mark, root, manifest};
    if (!manifest)
        cp_reading_fail(&mark->reading, (guint64)MAX(error.line, 0), "bad JSON: %s",
                        cp_json_cause(&error));
    else if (version != FORMAT_VERSION)
        cp_reading_fail(&mark->reading, 0,
                        "has format version %lld, and this commsperf reads version %d; upgrade it",
                        (long long)version, FORMAT_VERSION);
    else
        read_job(&job);

    g_autoptr(GPtrArray) below = cp_members_below(members, root);
    for (guint i = 0; i < below->len; i++) {
        CpMember *member = below->pdata[i];
        /* Measurements that the journal lost are still worth having. */
        gboolean measures = g_str_has_suffix(member->path, "/record.jsonl") ||
                            g_str_has_suffix(member->path, "/log.txt");
        if (version == FORMAT_VERSION && member->held && is_node_file(member->path))
            add_node(&job, member);
        else if (member->fate == CP_MEMBER_ALONE && (!measures || version != FORMAT_VERSION))
            member->fate = CP_MEMBER_DROPPED;
    }
    return TRUE;
}

const CpLayout cp_layout_job = {role, assemble};
