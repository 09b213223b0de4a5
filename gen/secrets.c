#include "config.h"
#include "gen/secrets.h"

#include "config/schema.h"
#include "config/user.h"

gboolean cp_secrets_match(const char *text)
{
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new(CP_SECRETS_PATTERN, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE,
                              0, NULL);
    return g_regex_match(pattern, text, 0, NULL);
}

static gboolean is_variable_name(const char *text)
{
    return cp_user_check_variable_name(&(CpYaml){.file = "", .text = (char *)text}, NULL);
}

static CpYaml *hide_text(const CpYaml *value, const char *variable)
{
    g_autofree char *name = g_strndup(value->text, strcspn(value->text, "="));
    gboolean is_setting =
        strchr(value->text, '=') && is_variable_name(name) && !strpbrk(value->text, " \n;");
    g_autofree char *text = variable     ? g_strdup_printf("${%s}", variable)
                            : is_setting ? g_strdup_printf("%s=${%s}", name, name)
                                         : g_strdup(CP_SECRETS_HIDDEN);
    return cp_yaml_new_text(text, value->file, value->line);
}

/* `key` holds the node, and `parent` holds that key. */
static CpYaml *hide(const CpYaml *node, const char *parent, const char *key)
{
    static const char *const plain_texts[] = {"name", "description", "labels", NULL};
    static const char *const open_maps[] = {"sweep_envs", "sweep_args", NULL};
    gboolean is_swept = g_strv_contains(open_maps, parent);
    if (node->kind == CP_YAML_NULL || (!is_swept && g_strv_contains(plain_texts, key)))
        return cp_yaml_ref(node);
    if (node->kind == CP_YAML_TEXT) {
        gboolean is_variable =
            is_variable_name(key) && (strcmp(parent, "sweep_envs") == 0 || g_ascii_isupper(key[0]));
        return cp_secrets_match(key) || cp_secrets_match(node->text)
                   ? hide_text(node, is_variable ? key : NULL)
                   : cp_yaml_ref(node);
    }

    CpYaml *copy = cp_yaml_new(node->kind, node->file, node->line);
    for (guint i = 0; node->kind == CP_YAML_LIST && i < cp_yaml_count(node); i++) {
        const char *before = i > 0 ? cp_yaml_at(node, i - 1)->text : "";
        gboolean follows_flag =
            before[0] == '-' && !strchr(before, '=') && cp_secrets_match(before);
        g_autoptr(CpYaml) item = hide(cp_yaml_at(node, i), parent, follows_flag ? before : key);
        cp_yaml_append(copy, item);
    }
    for (guint i = 0; node->kind == CP_YAML_MAP && i < cp_yaml_count(node); i++) {
        const CpYaml *name = cp_yaml_key_at(node, i);
        if (cp_schema_is_free_key(name->text) && !g_strv_contains(open_maps, key))
            continue;
        g_autoptr(CpYaml) value = hide(cp_yaml_at(node, i), key, name->text);
        cp_yaml_put(copy, name, value);
    }
    return copy;
}

CpYaml *cp_secrets_hide(const CpYaml *configuration)
{
    return hide(configuration, "", "");
}
