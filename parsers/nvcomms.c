/* The tarballs of nvcomms-perf: a folder with two files of metadata, and for each run a .yml that
 * names its nccl-tests log. */
#include "config.h"
#include "parsers/nvcomms.h"

#include "core/secrets.h"
#include "parsers/members.h"
#include "parsers/nccl.h"
#include "results/cells.h"
#include "results/number.h"

static const char sweep_file[] = "test_sweep_metadata.yml", set_file[] = "test_set_metadata.yml";

static const char *const columns[][2] = {
    {"test_name", "name"},
    {"system_name", "system"},
    {"node_list", "hosts"},
    {"num_nodes", "nodes"},
    {"num_processes", "ranks"},
    {"iteration", "repetition"},
    {"start_time", "started"},
    {"slurm_id", "job"},
    {"slurm_job_id", "job"},
    {"slurm_job_name", "info.slurm_job_name"},
    {"cluster_name", "info.cluster"},
    {"container", "info.container"},
    {"gpu_arch_type", "info.gpu"},
    {"cpu_model_name", "info.cpu"},
    {"cuda_driver_version", "info.driver_version"},
    {"cuda_runtime_version", "info.cuda_version"},
    {"library_version", "info.nccl_version"},
    {"mpi_version", "info.mpi_version"},
    {"hpcx_version", "info.hpcx_version"},
    {"linux_kernel_version", "info.kernel"},
    {"os_type", "info.os"},
    {"os_version", "info.os_version"},
    {"nics", "info.nic_model"},
    {"mofed_version", "info.mofed_version"},
    {"libfabric_version", "info.libfabric_version"},
    {"unique_nvl_domains", "info.nvl_domains"},
    {"num_gpus_per_nvl_domain", "info.nvl_domain_gpus"},
    {"default_config", "info.default_config"},
    /* Typed by the user, and never checked against what NCCL used. */
    {"network_name", "info.label.network"},
    {"switch_type", "info.label.switch"},
};

static gboolean is_secret(const char *setting)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern,
                          g_regex_new(CP_SECRETS_PATTERN, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    return g_regex_match(pattern, setting, 0, NULL);
}

void cp_nvcomms_set_variable(CpRun *run, const char *name, const char *value)
{
    g_autofree char *field = g_strconcat("env.", name, NULL);
    g_autofree char *setting = g_strconcat(name, "=", value, NULL);
    cp_fields_set(run->fields, field, is_secret(setting) ? CP_SECRETS_HIDDEN : value);
}

/* srun OPTIONS env K=V env K=V bash -c [PRE; ]run_test BINARY FLAGS[; POST] */
static void take_command(CpRun *run, const char *command)
{
    g_autofree char *copy = g_strdup(command);
    char *script = strstr(copy, " bash -c");
    if (script)
        *script++ = '\0';
    g_auto(GStrv) settings = g_strsplit(copy, " env ", -1);
    for (char **setting = settings + (settings[0] != NULL); *setting; setting++) {
        char *name = g_strstrip(*setting), *value = strchr(name, '=');
        if (!value)
            continue;
        *value++ = '\0';
        gboolean is_marker = *name == 'x' && g_ascii_strcasecmp(value, "default") == 0;
        cp_nvcomms_set_variable(run, name + is_marker, is_marker ? "default" : value);
    }
    char *test = script ? (char *)cp_text_after(script, "run_test ") : NULL;
    if (!test)
        return;
    test[strcspn(test, ";")] = '\0';
    g_auto(GStrv) words = g_strsplit(g_strchomp(test), " ", -1);
    if (words[0])
        cp_nccl_set_flags(run, (const char *const *)words + 1);
    cp_fields_set(run->fields, "info.command", test);
}

void cp_nvcomms_set(CpRun *run, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    gint64 seconds;
    if (g_str_equal(key, "cmd") || g_str_equal(key, "test_cmd")) {
        take_command(run, value);
    } else if (g_str_equal(key, "test_binary") || g_str_equal(key, "tool_binary")) {
        cp_nccl_set_benchmark(run, value);
    } else if (g_str_equal(key, "timestamp") && cp_number_read_integer(value, &seconds)) {
        g_autoptr(GDateTime) moment =
            seconds > 0 && seconds < G_MAXUINT32 ? g_date_time_new_from_unix_utc(seconds) : NULL;
        g_autofree char *text = moment ? g_date_time_format_iso8601(moment) : NULL;
        cp_cells_set_run(run, "started", text);
    } else if (!g_str_equal(key, "num_processes") || run->ranks == CP_NO_INTEGER) {
        /* The log's count of ranks stands: a process may have several GPUs. */
        for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
            if (g_str_equal(key, columns[i][0]))
                cp_cells_set_run(run, columns[i][1], value);
    }
}

static gboolean follows_digits(const char *path, const char *end, const char *marker)
{
    const char *digits = end;
    while (digits > path && g_ascii_isdigit(digits[-1]))
        digits--;
    gsize length = strlen(marker);
    return digits < end && (gsize)(digits - path) >= length &&
           !memcmp(digits - length, marker, length);
}

/* The output of each rank, and the step's and JUnit's copies of the logs, are most of the archive.
 */
static CpRole role(G_GNUC_UNUSED const CpMembers *members, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return CP_ROLE_READ;
    const char *name = slash + 1, *above = memrchr(path, '/', (gsize)(slash - path));
    if (above && g_str_has_prefix(above, "/rank") && follows_digits(path, above, "_iter"))
        return CP_ROLE_SKIP;
    if (g_str_equal(name, "junit_report.xml"))
        return CP_ROLE_SKIP;
    if (follows_digits(path, slash, "_job") && g_str_has_prefix(name, "job_step_std"))
        return CP_ROLE_SKIP;
    if (follows_digits(path, slash, "_job") && g_str_equal(name, "result.txt"))
        return CP_ROLE_HOLD;
    return g_str_has_suffix(name, ".yml") ? CP_ROLE_HOLD : CP_ROLE_READ;
}

/* These files only look like YAML: nothing in them is escaped. A nested key is "PARENT.KEY". */
static CpFields *read_metadata(CpMembers *members, CpMember *member, char separator)
{
    CpFields *fields = cp_fields_new();
    g_autoptr(CpText) text = cp_members_use_text(members, member);
    g_autofree char *parent = NULL;
    for (char *line; (line = cp_text_line(text));) {
        gboolean nested = cp_text_is_blank(*line);
        char *value = strchr(line, separator);
        if (!value)
            continue;
        *value++ = '\0';
        gsize length = strlen(g_strstrip(value));
        gboolean quoted = length >= 2 && value[0] == '"' && value[length - 1] == '"';
        if (quoted)
            value[length - 1] = '\0';
        if (!nested)
            cp_run_set_text(&parent, g_strstrip(line));
        g_autofree char *key =
            g_strconcat(parent ? parent : "", nested ? "." : NULL, g_strstrip(line), NULL);
        if (quoted || (*value && strcmp(value, "null") != 0))
            cp_fields_set(fields, key, value + quoted);
    }
    return fields;
}

static void apply(CpRun *run, const CpFields *metadata)
{
    for (guint i = 0; i < metadata->len; i++) {
        const CpField *field = cp_fields_at(metadata, i);
        const char *dot = strchr(field->name, '.'), *key = dot ? dot + 1 : field->name;
        if (g_str_equal(field->name, "library.version"))
            key = "library_version";
        cp_nvcomms_set(run, key, field->value);
    }
}

/* 0 proves nothing: older jobs masked the status. */
static void apply_result(CpRun *run, const CpFields *result)
{
    const char *code = cp_fields_get(result, "ret_code");
    if (code && *code && strcmp(code, "0") != 0) {
        g_autofree char *detail = g_strconcat("its step exited with ", code, NULL);
        cp_run_worsen(run, CP_STATUS_FAILED, detail);
    }
}

/* A step's exit status is that of its last iteration. */
static void apply_exit_status(CpMembers *members, CpRun *run, const char *path)
{
    const char *iteration = g_strrstr(path, "_iter");
    if (!iteration)
        return;
    g_autofree char *step = g_strndup(path, (gsize)(iteration - path));
    g_autofree char *folder = g_path_get_dirname(step), *name = g_path_get_basename(step);
    guint64 number = g_ascii_strtoull(iteration + strlen("_iter"), NULL, 10);
    g_autofree char *next = g_strdup_printf("%s_iter%" G_GUINT64_FORMAT ".yml", name, number + 1);
    g_autoptr(GArray) result =
        read_metadata(members, cp_members_find(members, step, "result.txt"), '=');
    if (!cp_members_find(members, folder, next))
        apply_result(run, result);
}

typedef struct {
    CpMembers *members;
    CpMember *mark;
    const char *folder;
    const CpFields *sweep, *set;
} TestSet;

/* Takes `detail`. */
static CpRun *run_without_log(char *detail)
{
    CpRun *run = cp_run_new();
    run->tool = g_strdup("nccl-tests");
    run->backend = g_strdup("nccl");
    run->detail = detail;
    return run;
}

static void add_run(const TestSet *set, CpRun *run, const CpFields *metadata)
{
    apply(run, set->sweep);
    apply(run, set->set);
    apply(run, metadata);
    cp_run_set_text(&run->source, set->mark->archive ? set->mark->archive : set->folder);
    cp_reading_add_run(&set->mark->reading, run);
}

/* A step whose tasks never started leaves only its result.txt. */
static void add_lone_step(const TestSet *set, CpMember *member)
{
    g_autoptr(GArray) result = read_metadata(set->members, member, '=');
    const char *name = member->path + strlen(set->folder) + 1;
    g_autoptr(CpRun) run = run_without_log(
        g_strdup_printf("the step %.*s has no .yml", (int)strcspn(name, "/"), name));
    apply_result(run, result);
    add_run(set, run, result);
}

static void add_runs(const TestSet *set, CpMember *member)
{
    g_autoptr(GArray) metadata = read_metadata(set->members, member, ':');
    const char *log_name = cp_fields_get(metadata, "log_name");
    if (!log_name) {
        cp_reading_fail(&member->reading, 0, "left out, as it has no log_name");
        return;
    }
    g_autoptr(GPtrArray) runs =
        cp_members_use_runs(cp_members_find(set->members, set->folder, log_name));
    if (runs->len == 0)
        g_ptr_array_add(
            runs, run_without_log(g_strdup_printf("%s is missing or has no table", log_name)));
    for (guint i = 0; i < runs->len; i++) {
        apply_exit_status(set->members, runs->pdata[i], member->path);
        add_run(set, runs->pdata[i], metadata);
    }
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strverscmp((*(CpMember *const *)a)->path, (*(CpMember *const *)b)->path);
}

static gboolean assemble(CpMembers *members, CpMember *mark)
{
    const char *slash = strrchr(mark->path, '/');
    if (!slash || strcmp(slash + 1, sweep_file) != 0)
        return FALSE;
    g_autofree char *folder = g_strndup(mark->path, (gsize)(slash - mark->path));
    CpMember *set_member = cp_members_find(members, folder, set_file);
    g_autoptr(GArray) sweep = read_metadata(members, mark, ':');
    g_autoptr(GArray) of_set = read_metadata(members, set_member, ':');
    TestSet set = {members, mark, folder, sweep, of_set};
    g_autoptr(GPtrArray) below = cp_members_below(members, folder);
    g_ptr_array_sort(below, compare_paths);
    for (guint i = 0; i < below->len; i++) {
        CpMember *member = below->pdata[i];
        if (member != mark && member != set_member && g_str_has_suffix(member->path, ".yml") &&
            !strchr(member->path + strlen(folder) + 1, '/'))
            add_runs(&set, member);
    }
    for (guint i = 0; i < below->len; i++) {
        CpMember *member = below->pdata[i];
        const char *name = strchr(member->path + strlen(folder) + 1, '/');
        if (member->fate == CP_MEMBER_ALONE && name && g_str_equal(name, "/result.txt") &&
            follows_digits(member->path, name, "_job"))
            add_lone_step(&set, member);
    }
    return TRUE;
}

const CpLayout cp_layout_nvcomms = {role, assemble};
