#include "config.h"

#include "cli/command.h"
#include "config/places.h"
#include "config/system.h"
#include "config/testset.h"
#include "gen/shell.h"

enum { SYSTEMS, TESTSETS, BOTH };

static void add_entry(GString *text, const char *name, const CpYaml *settings, gboolean name_only)
{
    g_autofree char *shown = cp_shell_one_line(name);
    g_autofree char *description = cp_shell_one_line(cp_yaml_get_text(settings, "description", ""));
    if (name_only)
        g_string_append_printf(text, "%s\n", shown);
    else
        g_string_append_printf(text, "  %-20s%s%s\n", shown, description[0] ? "  " : "",
                               description);
    if (!name_only && cp_cli_verbose)
        g_string_append_printf(text, "  %-20s  %s\n", "", settings->file);
}

static gboolean add_systems(GString *text, const char *path, gboolean names_only, GError **error)
{
    g_autoptr(GPtrArray) systems = cp_system_list(path, error);
    for (guint i = 0; systems && i < systems->len; i++) {
        const CpSystem *system = systems->pdata[i];
        add_entry(text, system->name, system->settings, names_only);
    }
    return systems != NULL;
}

static gboolean add_testsets(GString *text, gboolean names_only, GError **error)
{
    g_autoptr(GPtrArray) paths = cp_places_list("testsets");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++) {
        char *name = cp_testset_name(paths->pdata[i]);
        if (!g_hash_table_add(seen, name))
            continue;
        g_autoptr(CpYaml) testset = cp_testset_find(paths->pdata[i], error);
        if (!testset)
            return FALSE;
        add_entry(text, name, testset, names_only);
    }
    return TRUE;
}

int cp_cli_list(int argc, char **argv)
{
    const char *systems_file = NULL;
    int kind = BOTH;
    const CpFlag flags[] = {
        {"systems", 0, "FILE", "list this file's systems too", .text = &systems_file},
        {"names", 0, "KIND", "print only the names of the systems or testsets", .choice = &kind,
         .choices = (const char *const[]){"systems", "testsets", NULL}},
        {"verbose", 'v', NULL, "show the file of each", .set = &cp_cli_verbose},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf list",
        .summary = "List the systems and testsets that gen and run can name.",
        .details = "Your own come first: those of COMMSPERF_SYSTEMS and ~/.config/commsperf/.\n\n"
                   "Example:\n  commsperf list --names testsets\n\n"
                   "Exit status: 0, or 2 for bad flags or files.",
        .tables = {flags},
    };
    int status;
    if (!cp_cli_parse(&usage, argc, argv, &status))
        return status;

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new(kind == BOTH ? "Systems (--system NAME)\n" : "");
    if (kind != TESTSETS && !add_systems(text, systems_file, kind != BOTH, &error))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    g_string_append(text, kind == BOTH ? "\nTestsets (--testset NAME)\n" : "");
    if (kind != SYSTEMS && !add_testsets(text, kind != BOTH, &error))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    fputs(text->str, stdout);
    return CP_EXIT_OK;
}
