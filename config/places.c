#include "config.h"
#include "config/places.h"

#include "core/install.h"

char *cp_places_own_file(const char *kind)
{
    g_autofree char *upper = g_ascii_strup(kind, -1);
    g_autofree char *ours = g_strconcat("COMMSPERF_", upper, NULL);
    g_autofree char *theirs = g_strconcat("NVCOMMS_PERF_", upper, "_TOML", NULL);
    const char *const named[] = {g_getenv(ours), g_getenv(theirs)};
    for (gsize i = 0; i < G_N_ELEMENTS(named); i++)
        if (named[i] && named[i][0])
            return g_strdup(named[i]);

    g_autofree char *path = g_strdup_printf("%s/commsperf/%s.yaml", g_get_user_config_dir(), kind);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_folder(GPtrArray *paths, const char *parent, const char *kind)
{
    g_autofree char *folder = g_build_filename(parent, kind, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    GPtrArray *found = g_ptr_array_new();
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (name[0] != '.' && (g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml")))
            g_ptr_array_add(found, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(found, compare_paths);
    g_ptr_array_extend_and_steal(paths, found);
}

GPtrArray *cp_places_list(const char *kind)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *own = g_build_filename(g_get_user_config_dir(), "commsperf", NULL);
    g_autofree char *shipped = cp_install_path("share/commsperf");
    add_folder(paths, own, kind);
    if (shipped)
        add_folder(paths, shipped, kind);
    return paths;
}
