#include "config.h"
#include "config/user.h"

#include "config/schema.h"
#include "core/suggest.h"

enum { TOP, SYSTEM, RUN_TYPE, LIBRARY, LEVELS };
enum { EDITS_OF_A_TYPO = 2, MAX_VARIABLES = 1000 };

const char *const cp_user_libraries[] = {"nccl", "mpi", "nvshmem", NULL};
static const char *const run_types[] = {"baremetal", "container", NULL};

static const CpKey own_keys[] = {
    {.name = "sbatch", .list = TRUE},
    {.name = "pyxis", .list = TRUE},
    {.name = "apptainer", .list = TRUE},
    {.name = "prologue_commands", .list = TRUE},
    {.name = "epilogue_commands", .list = TRUE},
    {.name = "*", .type = CP_KEY_ANY},
    {0},
};

static const char name_letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_";

gboolean cp_user_check_variable_name(const CpYaml *name, GError **error)
{
    const char *text = name->text;
    if (!text[0] || g_ascii_isdigit(text[0]) || text[strspn(text, name_letters)])
        return cp_yaml_fail(name, error, "bad variable name '%s'; use letters, digits and '_'",
                            text);
    return !(g_str_has_prefix(text, "cp_") || strcmp(text, "REPLY") == 0 ||
             strcmp(text, "IFS") == 0) ||
           cp_yaml_fail(name, error, "the variable '%s' is the job script's own", text);
}

static CpSuggestion nearest_own_key(const char *name)
{
    CpSuggestion suggestion = {.typed = name};
    for (const CpKey *key = own_keys; key->type != CP_KEY_ANY; key++)
        cp_suggest_offer(&suggestion, key->name);
    return suggestion;
}

static gboolean is_variable(const CpYaml *name, const CpYaml *value)
{
    return value->kind == CP_YAML_TEXT && !cp_schema_is_free_key(name->text) &&
           g_strcmp0(nearest_own_key(name->text).nearest, name->text) != 0;
}

static gboolean check_level(const CpYaml *level, int depth, GError **error);

static gboolean check_sublevel(const CpYaml *name, const CpYaml *level, int depth, GError **error)
{
    const char *const *names = depth == RUN_TYPE ? run_types : cp_user_libraries;
    if (depth == LEVELS)
        return cp_yaml_fail(name, error, "'%s' takes a single value", name->text);
    if (depth == SYSTEM && g_strv_contains(run_types, name->text))
        return cp_yaml_fail(name, error, "'%s' belongs under a system's name", name->text);
    if (depth > SYSTEM && !g_strv_contains(names, name->text))
        return cp_yaml_fail(name, error, "unknown key '%s'; expected %s, such as '%s'", name->text,
                            depth == RUN_TYPE ? "a run type" : "a library",
                            cp_suggest_among(name->text, names));
    return check_level(level, depth, error);
}

static gboolean check_level(const CpYaml *level, int depth, GError **error)
{
    if (cp_yaml_count(level) > MAX_VARIABLES)
        return cp_yaml_fail(level, error, "%u keys; the limit is %d", cp_yaml_count(level),
                            MAX_VARIABLES);
    if (!cp_schema_check(level, own_keys, error))
        return FALSE;
    for (guint i = 0; i < cp_yaml_count(level); i++) {
        const CpYaml *name = cp_yaml_key_at(level, i), *value = cp_yaml_at(level, i);
        CpSuggestion own = nearest_own_key(name->text);
        if (cp_schema_is_free_key(name->text) || g_strcmp0(own.nearest, name->text) == 0)
            continue;
        gboolean typo = own.distance <= EDITS_OF_A_TYPO && g_ascii_islower(name->text[0]);
        typo = typo || (g_ascii_islower(name->text[0]) && strstr(name->text, "logue"));
        if (value->kind == CP_YAML_LIST || (value->kind == CP_YAML_TEXT && typo))
            return cp_yaml_fail(name, error, "unknown key '%s'; did you mean '%s'?%s", name->text,
                                own.nearest, typo ? "" : " A variable takes a single value");
        if (value->kind == CP_YAML_MAP
                ? !check_sublevel(name, value, depth + 1, error)
                : value->kind == CP_YAML_TEXT && !cp_user_check_variable_name(name, error))
            return FALSE;
    }
    return TRUE;
}

/* `names` are the sublevels to keep, one for each depth; NULL keeps all. */
static CpYaml *keep_levels(const CpYaml *level, const char *const *names)
{
    CpYaml *kept = cp_yaml_new(CP_YAML_MAP, level->file, level->line);
    for (guint i = 0; i < cp_yaml_count(level); i++) {
        const CpYaml *name = cp_yaml_key_at(level, i), *value = cp_yaml_at(level, i);
        if (cp_schema_is_free_key(name->text))
            continue;
        if (value->kind != CP_YAML_MAP || !names[0]) {
            cp_yaml_put(kept, name, value);
        } else if (strcmp(name->text, names[0]) == 0) {
            g_autoptr(CpYaml) sublevel = keep_levels(value, names + 1);
            cp_yaml_put(kept, name, sublevel);
        }
    }
    return kept;
}

CpYaml *cp_user_select(const CpYaml *file, const char *system, gboolean container, GError **error)
{
    if (!file)
        return cp_yaml_new(CP_YAML_MAP, "the user file", 0);
    if (!check_level(file, TOP, error))
        return NULL;
    return keep_levels(file, (const char *const[]){system, run_types[container], NULL});
}

/* The levels that apply, weakest first; those that are absent are NULL. */
static void find_levels(const CpYaml *user, const char *library, const CpYaml *levels[LEVELS])
{
    levels[TOP] = user;
    for (int depth = SYSTEM; depth < LIBRARY; depth++) {
        levels[depth] = NULL;
        for (guint i = 0; i < cp_yaml_count(levels[depth - 1]); i++)
            if (cp_yaml_at(levels[depth - 1], i)->kind == CP_YAML_MAP)
                levels[depth] = cp_yaml_at(levels[depth - 1], i);
    }
    levels[LIBRARY] = library ? cp_yaml_get(levels[RUN_TYPE], library) : NULL;
    if (levels[LIBRARY] && levels[LIBRARY]->kind != CP_YAML_MAP)
        levels[LIBRARY] = NULL;
}

CpYaml *cp_user_collect(const CpYaml *user, const char *library, const char *key)
{
    const CpYaml *levels[LEVELS];
    find_levels(user, library, levels);
    CpYaml *list = cp_yaml_new(CP_YAML_LIST, user->file, user->line);
    for (int depth = TOP; depth < LEVELS; depth++) {
        const CpYaml *value = cp_yaml_get(levels[depth], key);
        if (value && g_str_has_suffix(key, "_commands"))
            g_ptr_array_set_size(list->items, 0);
        cp_yaml_append_all(list, value);
    }
    return list;
}

/* The next name after a "$", or NULL. It moves `*text` on. The caller frees the result. */
static char *next_mention(const char **text)
{
    const char *start = strchr(*text, '$');
    if (!start)
        return NULL;
    start += strspn(start, "${(");
    *text = start + strspn(start, name_letters);
    return g_strndup(start, (gsize)(*text - start));
}

static gboolean mentions(const char *text, const char *name)
{
    gboolean found = FALSE;
    for (char *mention; !found && (mention = next_mention(&text)); g_free(mention))
        found = strcmp(mention, name) == 0;
    return found;
}

typedef struct {
    const char *name;
    const CpYaml *values[LEVELS]; /* those that count, weakest first; NULL for the others */
    gboolean visited, listed;
} Variable;

typedef struct {
    GPtrArray *in_order;
    GHashTable *by_name;
} Variables;

static void add_variable(Variables variables, char *name, const CpYaml *value, int depth)
{
    Variable *variable = g_hash_table_lookup(variables.by_name, name);
    if (!variable) {
        variable = g_new0(Variable, 1);
        g_ptr_array_add(variables.in_order, variable);
        g_hash_table_insert(variables.by_name, name, variable);
    }
    if (!mentions(value->text, name))
        *variable = (Variable){0};
    variable->name = name;
    variable->values[depth] = value;
}

/* Lists a variable after those that it mentions. */
static void list_variable(Variables variables, Variable *variable, gboolean library_only,
                          CpYaml *list)
{
    if (variable->visited)
        return;
    variable->visited = TRUE;
    gboolean whole = !library_only;
    for (int depth = TOP; depth < LEVELS; depth++) {
        const char *text = variable->values[depth] ? variable->values[depth]->text : "";
        for (char *mention; (mention = next_mention(&text)); g_free(mention)) {
            Variable *other = g_hash_table_lookup(variables.by_name, mention);
            if (other)
                list_variable(variables, other, library_only, list);
            whole = whole || (other && other->listed);
        }
    }
    for (int depth = whole ? TOP : LIBRARY; depth < LEVELS; depth++) {
        const CpYaml *value = variable->values[depth];
        if (!value)
            continue;
        g_autofree char *text = g_strconcat(variable->name, "=", value->text, NULL);
        g_autoptr(CpYaml) setting = cp_yaml_new_text(text, value->file, value->line);
        cp_yaml_append(list, setting);
        variable->listed = TRUE;
    }
}

CpYaml *cp_user_variables(const CpYaml *user, const char *library)
{
    const CpYaml *levels[LEVELS];
    find_levels(user, library, levels);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Variables variables = {in_order, by_name};
    for (int depth = TOP; depth < LEVELS; depth++)
        for (guint i = 0; i < cp_yaml_count(levels[depth]); i++) {
            const CpYaml *name = cp_yaml_key_at(levels[depth], i);
            if (is_variable(name, cp_yaml_at(levels[depth], i)))
                add_variable(variables, name->text, cp_yaml_at(levels[depth], i), depth);
        }

    CpYaml *list = cp_yaml_new(CP_YAML_LIST, user->file, user->line);
    for (guint i = 0; i < in_order->len; i++)
        list_variable(variables, in_order->pdata[i], library != NULL, list);
    return list;
}
