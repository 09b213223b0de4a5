#include "config.h"
#include "config/system.h"

#include "config/places.h"
#include "config/schema.h"
#include "core/hostlist.h"
#include "core/suggest.h"

enum { MAX_EXTENDS = 8, MAX_LISTED_VALUES = 2000000 };

static const CpKey label_keys[] = {{.name = "*"}, {0}};

static const CpKey run_params_keys[] = {
    {.name = "sbatch", .list = TRUE},
    {.name = "srun", .list = TRUE},
    {.name = "mpirun", .list = TRUE},
    {.name = "env", .list = TRUE},
    {.name = "nccl", .list = TRUE},
    {.name = "mpi", .list = TRUE},
    {.name = "openmpi", .list = TRUE},
    {.name = "mpich", .list = TRUE},
    {0},
};

static const CpKey system_keys[] = {
    {.name = "description"},
    {.name = "extends"},
    {.name = "labels", .type = CP_KEY_MAP, .keys = label_keys},
    {.name = "launcher", .choices = (const char *const[]){"srun", "mpirun", NULL}},
    {.name = "scheduler", .choices = (const char *const[]){"slurm", "none", NULL}},
    {.name = "hostfile"},
    {.name = "nodes", .type = CP_KEY_INTEGER, .min = 1, .max = CP_HOSTLIST_MAX_HOSTS},
    {.name = "ranks_per_node", .type = CP_KEY_INTEGER, .min = 1, .max = 4096},
    {.name = "source"},
    {.name = "source_nccl"},
    {.name = "source_mpi"},
    {.name = "check_launch", .type = CP_KEY_FLAG},
    {.name = "check_timeout", .type = CP_KEY_SECONDS, .min = 1, .max = 86400},
    {.name = "gpudirect", .type = CP_KEY_FLAG},
    {.name = "run_params", .type = CP_KEY_MAP, .keys = run_params_keys},
    {.name = "hardware", .type = CP_KEY_ANY},
    {.name = "limits", .type = CP_KEY_ANY},
    {0},
};

static gboolean is_system_name(const char *key)
{
    return strcmp(key, "common") != 0 && !cp_schema_is_free_key(key);
}

/* A list of the files' top maps, in the order of the search. */
static CpYaml *load_files(const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = cp_places_list("systems");
    char *first = path ? g_strdup(path) : cp_places_own_file("systems");
    if (first)
        g_ptr_array_insert(paths, 0, first);

    g_autoptr(CpYaml) files = cp_yaml_new(CP_YAML_LIST, "", 0);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(CpYaml) file = cp_yaml_load(paths->pdata[i], error);
        if (!file)
            return NULL;
        for (guint k = 0; k < cp_yaml_count(file); k++)
            if (!cp_schema_is_free_key(cp_yaml_key_at(file, k)->text) &&
                !cp_schema_check(cp_yaml_at(file, k), system_keys, error))
                return NULL;
        cp_yaml_append(files, file);
    }
    return g_steal_pointer(&files);
}

/* The files from `first` to before `end`. */
typedef struct {
    const CpYaml *files;
    guint first, end;
} Search;

static void refuse_name(Search search, const CpYaml *name, GError **error)
{
    CpSuggestion suggestion = {.typed = name->text};
    const CpYaml *nearest = NULL;
    for (guint i = search.first; i < search.end; i++) {
        const CpYaml *file = cp_yaml_at(search.files, i);
        for (guint k = 0; k < cp_yaml_count(file); k++) {
            const CpYaml *key = cp_yaml_key_at(file, k);
            if (is_system_name(key->text))
                cp_suggest_offer(&suggestion, key->text);
            nearest = suggestion.nearest == key->text ? key : nearest;
        }
    }
    if (nearest)
        cp_yaml_fail(name, error, "unknown system '%s'; did you mean '%s' (%s:%d)?", name->text,
                     nearest->text, nearest->file, nearest->line);
    else
        cp_yaml_fail(name, error, "unknown system '%s'; no system is defined", name->text);
}

static CpYaml *resolve(Search search, const CpYaml *name, int depth, GError **error)
{
    guint place = search.first;
    while (place < search.end && !cp_yaml_has(cp_yaml_at(search.files, place), name->text))
        place++;
    if (place == search.end || !is_system_name(name->text)) {
        refuse_name(search, name, error);
        return NULL;
    }
    if (depth > MAX_EXTENDS) {
        cp_yaml_fail(name, error, "systems extend one another more than %d deep", MAX_EXTENDS);
        return NULL;
    }

    const CpYaml *file = cp_yaml_at(search.files, place), *own = cp_yaml_get(file, name->text);
    const CpYaml *base_name = cp_yaml_get(own, "extends");
    /* A system that extends its own name means the one in a later file: a shipped one, say. */
    gboolean extends_itself = base_name && strcmp(base_name->text, name->text) == 0;
    Search further = {search.files, place + extends_itself, cp_yaml_count(search.files)};
    g_autoptr(CpYaml) base = base_name ? resolve(further, base_name, depth + 1, error)
                                       : cp_yaml_new(CP_YAML_MAP, file->file, file->line);
    if (!base)
        return NULL;
    gboolean base_has_common = base_name && base->file == file->file;
    g_autoptr(CpYaml) weak =
        cp_yaml_merge(base, base_has_common ? NULL : cp_yaml_get(file, "common"));
    return cp_yaml_merge(weak, own);
}

CpSystem *cp_system_new(const char *name, const CpYaml *settings, GError **error)
{
    if (!cp_schema_check(settings, system_keys, error))
        return NULL;
    CpSystem *system = g_new0(CpSystem, 1);
    system->name = g_strdup(name);
    system->settings = cp_yaml_ref(settings);
    system->hardware = cp_yaml_get(settings, "hardware");
    system->limits = cp_yaml_get(settings, "limits");
    return system;
}

static CpSystem *find_in(Search search, const CpYaml *name, GError **error)
{
    g_autoptr(CpYaml) settings = resolve(search, name, 0, error);
    return settings ? cp_system_new(name->text, settings, error) : NULL;
}

CpSystem *cp_system_find(const char *name, const char *path, GError **error)
{
    g_autoptr(CpYaml) files = load_files(path, error);
    g_autoptr(CpYaml) wanted = cp_yaml_new_text(name, path ? path : "--system", 0);
    if (!files)
        return NULL;
    return find_in((Search){files, 0, path ? 1 : cp_yaml_count(files)}, wanted, error);
}

void cp_system_free(CpSystem *system)
{
    if (!system)
        return;
    g_free(system->name);
    cp_yaml_unref(system->settings);
    g_free(system);
}

GPtrArray *cp_system_list(const char *path, GError **error)
{
    g_autoptr(CpYaml) files = load_files(path, error);
    g_autoptr(GPtrArray) systems = g_ptr_array_new_with_free_func((GDestroyNotify)cp_system_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    CpYamlSize size = {0};
    for (guint i = 0; i < cp_yaml_count(files); i++) {
        const CpYaml *file = cp_yaml_at(files, i);
        for (guint k = 0; k < cp_yaml_count(file); k++) {
            const CpYaml *name = cp_yaml_key_at(file, k);
            if (!is_system_name(name->text) || !g_hash_table_add(seen, name->text))
                continue;
            CpSystem *system = find_in((Search){files, i, i + 1}, name, error);
            if (!system)
                return NULL;
            g_ptr_array_add(systems, system);
            cp_yaml_add_size(system->settings, &size);
            if (size.values > MAX_LISTED_VALUES) {
                cp_yaml_fail(name, error, "the systems so far inherit %.0f values; the limit is %d",
                             size.values, MAX_LISTED_VALUES);
                return NULL;
            }
        }
    }
    return files ? g_steal_pointer(&systems) : NULL;
}
