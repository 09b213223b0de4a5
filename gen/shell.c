#include "config.h"
#include "gen/shell.h"

#include "config/user.h"
#include "gen/secrets.h"

enum { LINE_WIDTH = 100 };

/* Typographic quotes and dashes, which ShellCheck takes for mistakes, start with these bytes. */
static gboolean is_punctuation(const char *at)
{
    return at[0] == '\xe2' && at[1] == '\x80' && at[2];
}

static gboolean needs_escapes(const char *text)
{
    for (; *text; text++)
        if (g_ascii_iscntrl(*text) || *text == '\'' || *text == '\\' || is_punctuation(text))
            return TRUE;
    return FALSE;
}

void cp_shell_quote(GString *script, const char *text)
{
    if (text[0] && !text[strspn(text, G_CSET_DIGITS)]) {
        g_string_append(script, text);
        return;
    }
    gboolean escapes = needs_escapes(text);
    g_string_append(script, escapes ? "$'" : "'");
    for (int raw_bytes = 0; *text; text++) {
        raw_bytes = is_punctuation(text) ? 3 : MAX(raw_bytes - 1, 0);
        if (*text == '\n')
            g_string_append(script, "\\n");
        else if (raw_bytes || g_ascii_iscntrl(*text))
            g_string_append_printf(script, "\\x%02x", (guchar)*text);
        else if (*text == '\'' || *text == '\\')
            g_string_append_c(g_string_append_c(script, '\\'), *text);
        else
            g_string_append_c(script, *text);
    }
    g_string_append_c(script, '\'');
}

void cp_shell_add_word(GString *script, const char *text)
{
    cp_shell_quote(g_string_append_c(script, ' '), text);
}

void cp_shell_set(GString *script, const char *name, const char *text)
{
    g_string_append_printf(script, "%s=", name);
    cp_shell_quote(script, text ? text : "");
    g_string_append_c(script, '\n');
}

void cp_shell_end_line(GString *script, gboolean secret)
{
    g_string_append(script, secret ? "  # secret\n" : "\n");
}

void cp_shell_set_list(GString *script, const char *indent, const char *name, const CpYaml *list)
{
    gsize width = 0;
    gboolean secret = FALSE;
    for (guint i = 0; i < cp_yaml_count(list); i++) {
        width += strlen(cp_yaml_at(list, i)->text) + strlen("'' ");
        secret = secret || cp_secrets_match(cp_yaml_at(list, i)->text);
    }
    gboolean one_line = secret || width + strlen(name) < LINE_WIDTH;
    g_string_append_printf(script, "%s%s=(", indent, name);
    for (guint i = 0; i < cp_yaml_count(list); i++) {
        if (!one_line)
            g_string_append_printf(script, "\n%s    ", indent);
        else if (i > 0)
            g_string_append_c(script, ' ');
        cp_shell_quote(script, cp_yaml_at(list, i)->text);
    }
    g_string_append_printf(script, "%s%s)", one_line ? "" : "\n", one_line ? "" : indent);
    cp_shell_end_line(script, secret);
}

void cp_shell_set_lines(GString *script, const char *indent, const char *name, const CpYaml *list)
{
    g_autoptr(CpYaml) lines = cp_yaml_new(CP_YAML_LIST, "", 0);
    for (guint i = 0; i < cp_yaml_count(list); i++) {
        g_autofree char *text = g_strchomp(g_strdup(cp_yaml_at(list, i)->text));
        g_auto(GStrv) parts = g_strsplit(text, "\n", -1);
        for (char **part = parts; *part; part++) {
            g_autoptr(CpYaml) line = cp_yaml_new_text(*part, "", 0);
            cp_yaml_append(lines, line);
        }
    }
    cp_shell_set_list(script, indent, name, lines);
}

gboolean cp_shell_check_value(const CpYaml *value, GError **error)
{
    const char *last_brace = strrchr(value->text, '}'), *last_round = strrchr(value->text, ')');
    for (const char *at = value->text; *at; at++) {
        if (at[0] == '\\' && at[1]) {
            at++;
        } else if (at[0] == '$' && (at[1] == '{' || at[1] == '(')) {
            const char *close = at[1] == '{' ? last_brace : last_round;
            if (!close || close < at)
                return cp_yaml_fail(value, error,
                                    "'$%c' is not closed; write '\\$' for a dollar sign", at[1]);
        }
    }
    return TRUE;
}

char *cp_shell_literal(const char *text)
{
    GString *value = g_string_new(text);
    g_string_replace(value, "\\", "\\\\", 0);
    g_string_replace(value, "$", "\\$", 0);
    g_string_replace(value, "`", "\\`", 0);
    return g_string_free(value, FALSE);
}

/* Where the setting at `text` ends: at blanks before another NAME=, outside quotes and brackets. */
static const char *end_of_setting(const char *text)
{
    char quote = 0;
    for (int depth = 0; *text; text++) {
        if (quote || *text == '"' || *text == '\'') {
            quote = (char)(!quote ? *text : *text == quote ? 0 : quote);
        } else if (*text == ' ' && depth == 0) {
            if (text[1] != ' ' && text[1] != '=' &&
                text[1 + strspn(text + 1, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")] == '=')
                break;
        } else {
            depth += (*text == '(' || *text == '{') - (*text == ')' || *text == '}');
        }
    }
    return text;
}

static gboolean add_setting(CpYaml *settings, char *text, const CpYaml *where, GError **error)
{
    char *value = strchr(g_strstrip(text), '=');
    if (!value)
        return cp_yaml_fail(where, error, "expected NAME=VALUE, not '%s'", text);
    *value++ = '\0';
    if (!cp_user_check_variable_name(
            &(CpYaml){.file = where->file, .line = where->line, .text = text}, error))
        return FALSE;

    g_autoptr(GString) setting = g_string_new(value);
    if (setting->len > 1 && strchr("\"'", value[0]) &&
        strchr(value + 1, value[0]) == value + setting->len - 1) {
        g_string_erase(g_string_truncate(setting, setting->len - 1), 0, 1);
        if (value[0] == '\'')
            g_string_replace(setting, "$", "\\$", 0);
    }
    g_string_prepend(g_string_prepend_c(setting, '='), text);
    g_autoptr(CpYaml) item = cp_yaml_new_text(setting->str, where->file, where->line);
    cp_yaml_append(settings, item);
    return cp_shell_check_value(item, error);
}

CpYaml *cp_shell_split_settings(const CpYaml *entries, GError **error)
{
    g_autoptr(CpYaml) settings = cp_yaml_new(CP_YAML_LIST, "", 0);
    for (guint i = 0; i < cp_yaml_count(entries); i++) {
        const CpYaml *entry = cp_yaml_at(entries, i);
        for (const char *at = entry->text; *(at += strspn(at, " "));) {
            const char *end = end_of_setting(at);
            g_autofree char *text = g_strndup(at, (gsize)(end - at));
            if (!add_setting(settings, text, entry, error))
                return NULL;
            at = end;
        }
    }
    return g_steal_pointer(&settings);
}

char *cp_shell_one_line(const char *text)
{
    char *line = g_strchomp(g_strdup(text));
    for (char *at = line; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return line;
}
