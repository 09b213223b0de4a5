#include "config.h"
#include "analysis/check/hardware.h"

#include "config/schema.h"
#include "config/system.h"
#include "core/collective.h"

#define POSITIVE(key)                                                                              \
    {                                                                                              \
        .name = (key), .type = CP_KEY_REAL, .min = 0.001                                           \
    }

static const CpKey hardware_keys[] = {
    {.name = "gpus_per_node", .type = CP_KEY_INTEGER, .min = 1},
    {.name = "nics_per_node", .type = CP_KEY_INTEGER, .min = 1},
    {.name = "nvls", .type = CP_KEY_FLAG},
    POSITIVE("nvlink_gb_s"),
    POSITIVE("nic_gbit_s"),
    POSITIVE("hbm_gb_s"),
    {0},
};

static const CpKey limit_keys[] = {
    POSITIVE("min_busbw_gb_s"),
    POSITIVE("min_algbw_gb_s"),
    POSITIVE("max_time_us"),
    {.name = "min_ratio", .type = CP_KEY_REAL, .min = 0.001, .max = 2},
    {.name = "size", .type = CP_KEY_BYTES},
    {.name = "min_size", .type = CP_KEY_BYTES},
    {.name = "max_size", .type = CP_KEY_BYTES},
    {.name = "nodes", .type = CP_KEY_INTEGER, .min = 1},
    {.name = "ranks", .type = CP_KEY_INTEGER, .min = 1},
    {.name = "threads", .type = CP_KEY_INTEGER, .min = 1},
    {.name = "benchmark"},
    {.name = "backend"},
    {.name = "name"},
    {.name = "dtype"},
    {.name = "op"},
    {.name = "placement"},
    {.name = "group"},
    {.name = "direction"},
    {.name = "method"},
    {0},
};

static void free_limit(gpointer data)
{
    CpLimit *limit = data;
    g_free(limit->origin);
    g_array_unref(limit->where);
    g_free(limit);
}

void cp_hardware_free(CpHardware *hardware)
{
    if (!hardware)
        return;
    g_free(hardware->system);
    g_ptr_array_unref(hardware->limits);
    g_free(hardware);
}

static double number(const CpYaml *map, const char *key)
{
    return cp_schema_number(cp_yaml_get(map, key), 0);
}

static gboolean needs(const CpYaml *map, const char *key, const char *other, GError **error)
{
    return !cp_yaml_get(map, key) || cp_yaml_get(map, other) ||
           cp_yaml_fail(cp_yaml_get(map, key), error, "'%s' needs '%s' beside it", key, other);
}

static gboolean read_hardware(CpHardware *hardware, const CpYaml *map, GError **error)
{
    if (!cp_schema_check(map, hardware_keys, error))
        return FALSE;
    hardware->gpus_per_node = number(map, "gpus_per_node");
    hardware->nvlink_gb_s = number(map, "nvlink_gb_s");
    hardware->nics_per_node = number(map, "nics_per_node");
    hardware->nic_gbit_s = number(map, "nic_gbit_s");
    hardware->hbm_gb_s = number(map, "hbm_gb_s");
    hardware->nvls = cp_schema_flag(cp_yaml_get(map, "nvls"), FALSE);
    return needs(map, "nvlink_gb_s", "gpus_per_node", error) &&
           needs(map, "nvls", "gpus_per_node", error) &&
           needs(map, "nics_per_node", "nic_gbit_s", error) &&
           needs(map, "nic_gbit_s", "nics_per_node", error);
}

/* Takes the keys that name labels, and checks every key that the schema can know. */
static gboolean read_selection(CpLimit *limit, const CpYaml *map, GError **error)
{
    g_autoptr(CpYaml) fixed = cp_yaml_new(CP_YAML_MAP, map->file, map->line);
    for (guint i = 0; i < cp_yaml_count(map); i++) {
        const CpYaml *key = cp_yaml_key_at(map, i), *value = cp_yaml_at(map, i);
        if (value->kind != CP_YAML_TEXT)
            return cp_yaml_fail(key, error, "'%s' takes a single value", key->text);
        gboolean is_label = cp_dimension_of(key->text) != CP_DIMENSION_NONE;
        if (is_label)
            cp_fields_set(limit->where, key->text, value->text);
        if (!is_label || !strchr(key->text, '.'))
            cp_yaml_put(fixed, key, value);
    }
    if (!cp_schema_check(fixed, limit_keys, error))
        return FALSE;
    const char *benchmark = cp_fields_get(limit->where, "benchmark");
    if (!benchmark)
        return cp_yaml_fail(map, error, "a limit needs a 'benchmark'");
    if (cp_collective_find(benchmark) != CP_COLLECTIVE_UNKNOWN)
        cp_fields_set(limit->where, "benchmark", cp_collective_name(cp_collective_find(benchmark)));
    return TRUE;
}

static gboolean read_limit(CpHardware *hardware, const CpYaml *map, GError **error)
{
    if (map->kind != CP_YAML_MAP)
        return cp_yaml_fail(map, error, "a limit looks like {benchmark: NAME, max_time_us: 40}");
    CpLimit *limit = g_new0(CpLimit, 1);
    limit->origin = g_strdup_printf("%s:%d", map->file, map->line);
    limit->where = cp_fields_new();
    g_ptr_array_add(hardware->limits, limit);
    if (!read_selection(limit, map, error))
        return FALSE;

    gint64 size = cp_schema_bytes(cp_yaml_get(map, "size"), CP_NO_INTEGER);
    limit->min_size = cp_schema_bytes(cp_yaml_get(map, "min_size"), size);
    limit->max_size = cp_schema_bytes(cp_yaml_get(map, "max_size"), size);
    limit->min_busbw_gb_s = number(map, "min_busbw_gb_s");
    limit->min_algbw_gb_s = number(map, "min_algbw_gb_s");
    limit->max_time_us = number(map, "max_time_us");
    limit->min_ratio = number(map, "min_ratio");
    if (limit->max_size != CP_NO_INTEGER && limit->min_size > limit->max_size)
        return cp_yaml_fail(map, error, "'min_size' is above 'max_size'");
    if (limit->min_ratio && (limit->min_size != CP_NO_INTEGER || limit->max_size != CP_NO_INTEGER))
        return cp_yaml_fail(map, error, "'min_ratio' holds at the largest size, and takes no size");
    return limit->min_busbw_gb_s || limit->min_algbw_gb_s || limit->max_time_us ||
           limit->min_ratio ||
           cp_yaml_fail(map, error,
                        "a limit needs min_busbw_gb_s, min_algbw_gb_s, max_time_us or min_ratio");
}

CpHardware *cp_hardware_load(const char *systems_file, const char *system, GError **error)
{
    g_autoptr(CpSystem) found = cp_system_find(system, systems_file, error);
    if (!found)
        return NULL;
    g_autoptr(CpHardware) hardware = g_new0(CpHardware, 1);
    hardware->system = g_strdup(system);
    hardware->limits = g_ptr_array_new_with_free_func(free_limit);
    if (!read_hardware(hardware, found->hardware, error))
        return NULL;
    gboolean lone = found->limits && found->limits->kind == CP_YAML_MAP;
    for (guint i = 0; i < (lone ? 1 : cp_yaml_count(found->limits)); i++)
        if (!read_limit(hardware, lone ? found->limits : cp_yaml_at(found->limits, i), error))
            return NULL;
    return g_steal_pointer(&hardware);
}

gboolean cp_limit_applies(const CpLimit *limit, const CpLabels *labels)
{
    for (guint i = 0; i < limit->where->len; i++) {
        const CpField *wanted = cp_fields_at(limit->where, i);
        const char *value = g_str_has_prefix(wanted->name, "env.")
                                ? cp_labels_variable(labels, wanted->name + strlen("env."))
                                : cp_labels_get(labels, wanted->name);
        if (g_ascii_strcasecmp(value ? value : "default", wanted->value) != 0)
            return FALSE;
    }
    return TRUE;
}
