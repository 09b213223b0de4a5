#include "config.h"
#include "config/testset.h"

#include "config/places.h"
#include "config/schema.h"
#include "core/hostlist.h"
#include "core/suggest.h"

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { MAX_ITERATIONS = 1000000, MAX_RANKS_PER_NODE = 4096, MAX_TIMEOUT_S = 365 * 86400 };

static const CpKey any_texts[] = {{.name = "*"}, {0}};
static const CpKey any_lists[] = {{.name = "*", .list = TRUE}, {0}};

static const CpKey hook_keys[] = {
    {.name = "pre_command", .list = TRUE},
    {.name = "post_command", .list = TRUE},
    {0},
};

static const CpKey exception_keys[] = {
    {.name = "sweep_envs", .type = CP_KEY_MAP, .keys = any_lists},
    {.name = "sweep_args", .type = CP_KEY_MAP, .keys = any_lists},
    {.name = "benchmark", .list = TRUE},
    {.name = "nodes", .list = TRUE},
    {.name = "ranks_per_node", .list = TRUE},
    {0},
};

static const CpKey keys_of_any_level[] = {
    {.name = "library_name", .choices = CHOICES("auto", "nccl", "mpi", "cuda-mpi", "nvshmem")},
    {.name = "timeout", .type = CP_KEY_SECONDS, .min = 1, .max = MAX_TIMEOUT_S},
    {.name = "test_iterations", .type = CP_KEY_INTEGER, .min = 1, .max = MAX_ITERATIONS},
    {.name = "scope", .choices = CHOICES("all", "node", "gpu")},
    {"nodes", CP_KEY_INTEGER, TRUE, 1, CP_HOSTLIST_MAX_HOSTS, CHOICES("all", "doubling"), NULL},
    {"ranks_per_node", CP_KEY_INTEGER, TRUE, 1, MAX_RANKS_PER_NODE, CHOICES("auto"), NULL},
    {.name = "min_nodes", .type = CP_KEY_INTEGER, .min = 1, .max = CP_HOSTLIST_MAX_HOSTS},
    {.name = "only_with", .choices = CHOICES("gpus", "no_gpus")},
    {.name = "record", .type = CP_KEY_FLAG},
    {.name = "share_launch", .type = CP_KEY_FLAG},
    {0},
};

static const CpKey common_keys[] = {
    {.name = "benchmark", .list = TRUE},
    {.name = "path"},
    {.name = "binary"},
    {.name = "sweep_envs", .type = CP_KEY_MAP, .keys = any_lists},
    {.name = "sweep_args", .type = CP_KEY_MAP, .keys = any_lists},
    {.name = "args", .list = TRUE},
    {.name = "labels", .type = CP_KEY_MAP, .keys = any_texts},
    {.name = "sweep_custom_commands", .type = CP_KEY_MAP, .keys = hook_keys},
    {.name = "pre_command", .list = TRUE},
    {.name = "post_command", .list = TRUE},
    {.name = "exceptions", .type = CP_KEY_MAP, .list = TRUE, .keys = exception_keys},
    {.name = "envs_merge_strategy", .choices = CHOICES("override", "merge")},
    {.name = "args_merge_strategy", .choices = CHOICES("override", "merge")},
    {.keys = keys_of_any_level},
};

static const CpKey test_keys[] = {{.name = "name"}, {.keys = common_keys}};

static const CpKey testset_keys[] = {
    {.name = "description"},
    {.name = "testset_iterations", .type = CP_KEY_INTEGER, .min = 1, .max = MAX_ITERATIONS},
    {.name = "without_bad_nodes", .type = CP_KEY_FLAG},
    {.name = "sbatch", .list = TRUE},
    {.name = "use_default_params", .type = CP_KEY_FLAG},
    {.name = "allowed_envs_to_sweep_on_default", .list = TRUE},
    {.name = "allowed_args_to_sweep_on_default", .list = TRUE},
    {.name = "test", .type = CP_KEY_MAP, .list = TRUE, .keys = test_keys},
    {.name = "common", .type = CP_KEY_MAP, .keys = common_keys},
    {.keys = keys_of_any_level},
};

gboolean cp_testset_check(const CpYaml *testset, GError **error)
{
    return cp_schema_check(testset, testset_keys, error) &&
           (cp_yaml_count(cp_yaml_get(testset, "test")) > 0 ||
            cp_yaml_fail(testset, error, "no tests; list them under 'test'"));
}

char *cp_testset_name(const char *path)
{
    char *name = g_path_get_basename(path), *ending = strrchr(name, '.');
    if (ending && ending != name)
        *ending = '\0';
    return name;
}

static char *find_path(const char *name, GError **error)
{
    if (strpbrk(name, "/."))
        return g_strdup(name);

    g_autoptr(GPtrArray) paths = cp_places_list("testsets");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    CpSuggestion suggestion = {.typed = name};
    const char *nearest_path = NULL;
    for (guint i = 0; i < paths->len; i++) {
        char *known = cp_testset_name(paths->pdata[i]);
        g_ptr_array_add(names, known);
        if (strcmp(known, name) == 0)
            return g_strdup(paths->pdata[i]);
        cp_suggest_offer(&suggestion, known);
        nearest_path = suggestion.nearest == known ? paths->pdata[i] : nearest_path;
    }
    if (!nearest_path || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return g_strdup(name);
    cp_yaml_fail(&(CpYaml){.file = "--testset"}, error,
                 "unknown testset '%s'; did you mean '%s' (%s)?", name, suggestion.nearest,
                 nearest_path);
    return NULL;
}

CpYaml *cp_testset_find(const char *name, GError **error)
{
    g_autofree char *path = find_path(name, error);
    g_autoptr(CpYaml) testset = path ? cp_yaml_load(path, error) : NULL;
    return testset && cp_testset_check(testset, error) ? g_steal_pointer(&testset) : NULL;
}
