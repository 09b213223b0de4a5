#include "config.h"
#include "profile/describe.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "profile/child.h"

/* A shorter value, such as "1" or "true", would be found in innocent words. */
enum { SHORTEST_SECRET = 6, SHORTEST_ISSUED_TOKEN = 30 };

typedef struct {
    char *end;
    size_t room;
} Line;

static void put(Line *line, const char *text, size_t length)
{
    for (; length > 0 && line->room > 1; length--, line->room--, text++)
        *line->end++ = *text == '\t' || *text == '\n' ? ' ' : *text;
    *line->end = '\0';
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
        length++;
    return length;
}

/* Those of the second list are also parts of harmless words: tokenizer, keys, signal, bypass. */
static bool names_a_secret(const char *name, size_t length)
{
    static const char *const parts[] = {"secret",        "passw",  "passphrase", "credential",
                                        "authorization", "apikey", "accesskey",  NULL};
    static const char *const words[] = {"key", "pass", "sig", "signature", "cookie", NULL};
    for (size_t at = 0; at < length; at++) {
        const char *here = name + at;
        if (strncasecmp(here, "token", 5) == 0 && !isalpha((unsigned char)here[5]))
            return true;
        for (const char *const *part = parts; *part; part++)
            if (strncasecmp(here, *part, strlen(*part)) == 0)
                return true;
        for (const char *const *word = words; *word; word++)
            if ((at == 0 || !isalpha((unsigned char)here[-1])) && at + strlen(*word) == length &&
                strncasecmp(here, *word, strlen(*word)) == 0)
                return true;
    }
    return false;
}

static bool is_secret_flag(const char *word, size_t length)
{
    return word[0] == '-' && name_length(word) == length && names_a_secret(word, length);
}

/* The length of the longest value of a secret variable that `text` starts with. */
static size_t match_variables(const char *text)
{
    size_t longest = 0;
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        const char *value = equals ? equals + 1 : "";
        size_t length = *value == *text ? strlen(value) : 0;
        if (length >= SHORTEST_SECRET && length > longest && strncmp(text, value, length) == 0 &&
            names_a_secret(*variable, (size_t)(equals - *variable)))
            longest = length;
    }
    return longest;
}

static bool is_issued_token(const char *word, size_t length)
{
    static const char *const prefixes[] = {"hf_", "ghp_", "github_pat_", "sk-", "nvapi-", NULL};
    for (const char *const *prefix = prefixes; *prefix; prefix++)
        if (length >= SHORTEST_ISSUED_TOKEN && strncmp(word, *prefix, strlen(*prefix)) == 0)
            return true;
    return false;
}

static size_t shell_word_length(const char *text)
{
    const char *at = text;
    for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return (size_t)(at - text);
}

typedef struct {
    const char *start, *end;
} Secret;

/* The secret that the name at `name` is, or introduces. Its `start` is NULL if there is none. */
static Secret find_secret(const char *name, bool is_shell_line)
{
    size_t length = name_length(name);
    const char *after = name + length;
    if (is_issued_token(name, length))
        return (Secret){name, after};
    if (strncmp(after, "://", 3) == 0) {
        const char *at = memrchr(after, '@', strcspn(after, " \t\n"));
        return (Secret){at ? after + 3 : NULL, at};
    }
    if (!names_a_secret(name, length))
        return (Secret){0};
    const char *sign = after + strspn(after, "\\\"' \t");
    bool has_sign = *sign == '=' || *sign == ':';
    if (!has_sign && !(name[0] == '-' && isspace((unsigned char)*after)))
        return (Secret){0};
    const char *value = has_sign ? sign + 1 : after;
    value += strspn(value, " \t");
    /* Inside quotes, as a header or JSON is, there is no telling where the value ends. */
    bool is_one_word = is_shell_line && *sign != ':';
    return (Secret){value, value + (is_one_word ? shell_word_length(value) : strlen(value))};
}

static void put_argument(Line *line, const char *argument, bool is_shell_line)
{
    Secret next = {0};
    for (const char *at = argument, *name_end = at; *at && line->room > 1;) {
        if (!next.start && at >= name_end && name_length(at) > 0) {
            next = find_secret(at, is_shell_line);
            name_end = at + name_length(at);
        }
        const char *end = at + match_variables(at);
        if (next.start && next.start <= end) {
            end = next.end > end ? next.end : end;
            next.start = NULL;
        }
        put(line, end > at ? "***" : at, end > at ? 3 : 1);
        at = end > at ? end : at + 1;
    }
}

void cp_describe_command(char *const *command, char *text, size_t capacity)
{
    Line line = {text, capacity};
    *text = '\0';
    put_argument(&line, command[0], cp_child_needs_shell(command));
    for (int i = 1; command[i]; i++) {
        const char *before = command[i - 1];
        put(&line, " ", 1);
        if (is_secret_flag(before, strlen(before)))
            put(&line, "***", 3);
        else
            put_argument(&line, command[i], strcmp(before, "-c") == 0);
    }
}
