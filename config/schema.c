#include "config.h"
#include "config/schema.h"

#include <math.h>

#include "core/bytes.h"
#include "core/seconds.h"
#include "core/suggest.h"

static const char *const yes[] = {"true", "yes", "on", "1", NULL};
static const char *const no[] = {"false", "no", "off", "0", NULL};

gboolean cp_schema_is(const CpYaml *value, const char *choice)
{
    return value && g_ascii_strcasecmp(value->text, choice) == 0;
}

static gboolean is_among(const CpYaml *value, const char *const *choices)
{
    for (; choices && *choices; choices++)
        if (cp_schema_is(value, *choices))
            return TRUE;
    return FALSE;
}

/* NAN if the text is no number. */
static double parse_number(const char *text, gboolean with_time_unit)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end != text && !*end && isfinite(number))
        return number;
    return with_time_unit && cp_seconds_parse(text, &number) ? number : NAN;
}

gboolean cp_schema_flag(const CpYaml *value, gboolean otherwise)
{
    return value ? is_among(value, yes) : otherwise;
}

double cp_schema_number(const CpYaml *value, double otherwise)
{
    return value ? parse_number(value->text, TRUE) : otherwise;
}

gint64 cp_schema_bytes(const CpYaml *value, gint64 otherwise)
{
    int64_t bytes;
    return value && cp_bytes_parse(value->text, &bytes) ? bytes : otherwise;
}

static gboolean check_number(const char *name, const CpYaml *value, const CpKey *key,
                             GError **error)
{
    double number = parse_number(value->text, key->type == CP_KEY_SECONDS);
    gboolean digits = value->text[strspn(value->text, "0123456789")] == '\0';
    if (number >= key->min && (key->max == 0 || number <= key->max) &&
        (digits || key->type != CP_KEY_INTEGER))
        return TRUE;

    g_autoptr(GString) expected = g_string_new(key->type == CP_KEY_INTEGER ? "a whole number"
                                               : key->type == CP_KEY_REAL  ? "a number"
                                                                           : "seconds");
    g_string_append_printf(expected, " from %.15g", key->min);
    if (key->max != 0)
        g_string_append_printf(expected, " to %.15g", key->max);
    for (const char *const *choice = key->choices; choice && *choice; choice++)
        g_string_append_printf(expected, ", or '%s'", *choice);
    return cp_yaml_fail(value, error, "bad %s '%s'; expected %s", name, value->text, expected->str);
}

static gboolean check_value(const char *name, const CpYaml *value, const CpKey *key, GError **error)
{
    if (key->type == CP_KEY_MAP)
        return value->kind == CP_YAML_MAP
                   ? cp_schema_check(value, key->keys, error)
                   : cp_yaml_fail(value, error, "'%s' takes 'key: value' lines", name);
    if (value->kind != CP_YAML_TEXT)
        return cp_yaml_fail(value, error, "'%s' takes %s%s", name,
                            key->list ? "a value or a list of values" : "a single value",
                            value->kind == CP_YAML_MAP ? "; quote a text that holds ': '" : "");
    if (is_among(value, key->choices))
        return TRUE;
    switch (key->type) {
    case CP_KEY_TEXT:
        return !key->choices ||
               cp_yaml_fail(value, error, "unknown %s '%s'; did you mean '%s'?", name, value->text,
                            cp_suggest_among(value->text, key->choices));
    case CP_KEY_FLAG:
        return is_among(value, yes) || is_among(value, no) ||
               cp_yaml_fail(value, error, "bad %s '%s'; expected true or false", name, value->text);
    case CP_KEY_BYTES:
        return cp_schema_bytes(value, -1) >= 0 ||
               cp_yaml_fail(value, error, "bad %s '%s'; expected a size such as 8, 64K or 1G", name,
                            value->text);
    default:
        return check_number(name, value, key, error);
    }
}

/* Steps to the next row, into the table that continues this one if need be. */
static const CpKey *first_row(const CpKey *row)
{
    while (row && !row->name)
        row = row->keys;
    return row;
}

static const CpKey *find_key(const CpKey *keys, const char *name)
{
    for (const CpKey *key = first_row(keys); key; key = first_row(key + 1))
        if (strcmp(key->name, name) == 0)
            return key;
    return NULL;
}

static gboolean refuse_key(const CpYaml *name, const CpKey *keys, GError **error)
{
    CpSuggestion suggestion = {.typed = name->text};
    for (const CpKey *key = first_row(keys); key; key = first_row(key + 1))
        cp_suggest_offer(&suggestion, key->name);
    for (const CpKey *key = first_row(keys); key && suggestion.distance > 2;
         key = first_row(key + 1))
        if (find_key(key->keys, name->text))
            return cp_yaml_fail(name, error, "unknown key '%s' here; it belongs under '%s'",
                                name->text, key->name);
    return cp_yaml_fail(name, error, "unknown key '%s'; did you mean '%s'?", name->text,
                        suggestion.nearest);
}

gboolean cp_schema_check(const CpYaml *map, const CpKey *keys, GError **error)
{
    if (!map || map->kind == CP_YAML_NULL)
        return TRUE;
    if (map->kind != CP_YAML_MAP)
        return cp_yaml_fail(map, error, "expected 'key: value' lines");
    for (guint i = 0; i < cp_yaml_count(map); i++) {
        const CpYaml *name = cp_yaml_key_at(map, i), *value = cp_yaml_at(map, i);
        const CpKey *key = find_key(keys, name->text);
        key = key ? key : find_key(keys, "*");
        if (!key && !cp_schema_is_free_key(name->text))
            return refuse_key(name, keys, error);
        if (!key || key->type == CP_KEY_ANY || value->kind == CP_YAML_NULL)
            continue;
        gboolean several = key->list && value->kind == CP_YAML_LIST;
        for (guint k = 0; k < (several ? cp_yaml_count(value) : 1); k++)
            if (!check_value(name->text, several ? cp_yaml_at(value, k) : value, key, error))
                return FALSE;
    }
    return TRUE;
}

gboolean cp_schema_is_free_key(const char *name)
{
    return name[0] == '.' || g_str_has_prefix(name, "x-");
}
