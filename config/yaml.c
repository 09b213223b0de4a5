#include "config.h"
#include "config/yaml.h"

enum { KEYS_WORTH_AN_INDEX = 16 };

// clang-format off
G_DEFINE_QUARK(cp-config-error-quark, cp_config_error)
// clang-format on

static void clear(gpointer data)
{
    CpYaml *node = data;
    g_free(node->text);
    g_clear_pointer(&node->index, g_hash_table_unref);
    g_clear_pointer(&node->items, g_ptr_array_unref);
    g_clear_pointer(&node->keys, g_ptr_array_unref);
}

static void release(gpointer node)
{
    g_rc_box_release_full(node, clear);
}

CpYaml *cp_yaml_new(CpYamlKind kind, const char *file, int line)
{
    CpYaml *node = cp_yaml_new_text("", file, line);
    node->kind = kind;
    if (kind == CP_YAML_LIST || kind == CP_YAML_MAP)
        node->items = g_ptr_array_new_with_free_func(release);
    if (kind == CP_YAML_MAP)
        node->keys = g_ptr_array_new_with_free_func(release);
    return node;
}

CpYaml *cp_yaml_new_text(const char *text, const char *file, int line)
{
    CpYaml *node = g_rc_box_new0(CpYaml);
    node->kind = CP_YAML_TEXT;
    node->file = g_intern_string(file);
    node->line = line;
    node->text = g_strdup(text);
    return node;
}

CpYaml *cp_yaml_ref(const CpYaml *node)
{
    return node ? g_rc_box_acquire((CpYaml *)node) : NULL;
}

void cp_yaml_unref(CpYaml *node)
{
    if (node)
        release(node);
}

/* The key's place, or -1. */
static int find(const CpYaml *map, const char *key)
{
    if (!map || map->kind != CP_YAML_MAP)
        return -1;
    if (map->index)
        return GPOINTER_TO_INT(g_hash_table_lookup(map->index, key)) - 1;
    for (guint i = 0; i < map->keys->len; i++)
        if (strcmp(cp_yaml_key_at(map, i)->text, key) == 0)
            return (int)i;
    return -1;
}

void cp_yaml_append(CpYaml *list, const CpYaml *item)
{
    g_ptr_array_add(list->items, cp_yaml_ref(item));
}

void cp_yaml_append_all(CpYaml *list, const CpYaml *items)
{
    if (items && items->kind == CP_YAML_MAP)
        cp_yaml_append(list, items);
    else
        for (guint i = 0; i < cp_yaml_count(items); i++)
            cp_yaml_append(list, cp_yaml_at(items, i));
}

void cp_yaml_put(CpYaml *map, const CpYaml *key, const CpYaml *value)
{
    int place = find(map, key->text);
    if (place >= 0) {
        CpYaml *old = map->items->pdata[place];
        map->items->pdata[place] = cp_yaml_ref(value);
        cp_yaml_unref(old);
        return;
    }
    g_ptr_array_add(map->keys, cp_yaml_ref(key));
    cp_yaml_append(map, value);
    if (map->keys->len < KEYS_WORTH_AN_INDEX)
        return;
    if (!map->index)
        map->index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = g_hash_table_size(map->index); i < map->keys->len; i++)
        g_hash_table_insert(map->index, cp_yaml_key_at(map, i)->text, GUINT_TO_POINTER(i + 1));
}

void cp_yaml_put_named(CpYaml *map, const char *key, const CpYaml *value)
{
    g_autoptr(CpYaml) name = cp_yaml_new_text(key, value->file, value->line);
    cp_yaml_put(map, name, value);
}

guint cp_yaml_count(const CpYaml *node)
{
    if (!node || node->kind == CP_YAML_NULL)
        return 0;
    return node->items ? node->items->len : 1;
}

const CpYaml *cp_yaml_at(const CpYaml *node, guint index)
{
    return node->items ? node->items->pdata[index] : node;
}

const CpYaml *cp_yaml_key_at(const CpYaml *map, guint index)
{
    return map->keys->pdata[index];
}

void cp_yaml_add_size(const CpYaml *node, CpYamlSize *size)
{
    if (!node)
        return;
    size->values++;
    size->bytes += (double)strlen(node->text);
    for (guint i = 0; node->items && i < node->items->len; i++) {
        size->bytes += node->keys ? (double)strlen(cp_yaml_key_at(node, i)->text) : 0;
        cp_yaml_add_size(cp_yaml_at(node, i), size);
    }
}

const CpYaml *cp_yaml_get(const CpYaml *map, const char *key)
{
    int place = find(map, key);
    const CpYaml *value = place < 0 ? NULL : cp_yaml_at(map, (guint)place);
    return value && value->kind != CP_YAML_NULL ? value : NULL;
}

const char *cp_yaml_get_text(const CpYaml *map, const char *key, const char *otherwise)
{
    const CpYaml *value = cp_yaml_get(map, key);
    return value ? value->text : otherwise;
}

gboolean cp_yaml_has(const CpYaml *map, const char *key)
{
    return find(map, key) >= 0;
}

static CpYaml *merge_lists(const CpYaml *weak, const CpYaml *strong)
{
    CpYaml *list = cp_yaml_new(CP_YAML_LIST, strong->file, strong->line);
    cp_yaml_append_all(list, weak);
    cp_yaml_append_all(list, strong);
    return list;
}

CpYaml *cp_yaml_merge(const CpYaml *weak, const CpYaml *strong)
{
    if (!strong || (weak && strong->kind == CP_YAML_NULL))
        return cp_yaml_ref(weak);
    if (!weak || (weak->kind == CP_YAML_MAP) != (strong->kind == CP_YAML_MAP))
        return cp_yaml_ref(strong);
    if (weak->kind == CP_YAML_LIST || strong->kind == CP_YAML_LIST)
        return merge_lists(weak, strong);
    if (strong->kind != CP_YAML_MAP)
        return cp_yaml_ref(strong);

    CpYaml *map = cp_yaml_new(CP_YAML_MAP, strong->file, strong->line);
    for (guint i = 0; i < cp_yaml_count(weak); i++)
        cp_yaml_put(map, cp_yaml_key_at(weak, i), cp_yaml_at(weak, i));
    for (guint i = 0; i < cp_yaml_count(strong); i++) {
        const CpYaml *key = cp_yaml_key_at(strong, i);
        g_autoptr(CpYaml) value =
            cp_yaml_merge(cp_yaml_get(weak, key->text), cp_yaml_at(strong, i));
        cp_yaml_put(map, key, value);
    }
    return map;
}

gboolean cp_yaml_fail(const CpYaml *where, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (where->line > 0)
        g_set_error(error, CP_CONFIG_ERROR, CP_CONFIG_ERROR_INVALID, "%s:%d: %s", where->file,
                    where->line, message);
    else
        g_set_error(error, CP_CONFIG_ERROR, CP_CONFIG_ERROR_INVALID, "%s: %s", where->file,
                    message);
    return FALSE;
}
