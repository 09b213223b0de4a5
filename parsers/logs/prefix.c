#include "config.h"
#include "parsers/logs/prefix.h"

#include "parsers/text.h"

enum { RANK_DIGITS = 6 };

static gboolean is_word(char c)
{
    return g_ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || (guchar)c > 127;
}

/* Returns the shape of the next piece of the line, and moves past it. */
static char next_shape(const char **at)
{
    if (cp_text_is_blank(**at)) {
        *at = cp_text_skip_blanks(*at);
        return ' ';
    }
    if (!is_word(**at))
        return *(*at)++;
    while (is_word(**at))
        ++*at;
    return 'w';
}

void cp_prefix_learn(CpPrefix *prefix, const char *line, gsize length)
{
    gsize used = 0;
    const char *at = cp_text_skip_blanks(line), *end = line + length;
    /* Text that runs straight into the tool's is the end of a broken line. */
    gboolean glued = at < end && is_word(end[-1]);
    while (at < end && used < CP_PREFIX_ROOM - 1)
        prefix->shape[used++] = next_shape(&at);
    if (glued || at < end)
        used = 0;
    used -= used > 0 && prefix->shape[used - 1] == ' ';
    prefix->shape[used] = '\0';
}

gsize cp_prefix_measure(const CpPrefix *prefix, const char *line)
{
    if (!prefix->shape[0])
        return 0;
    const char *at = cp_text_skip_blanks(line);
    for (const char *shape = prefix->shape; *shape; shape++) {
        /* "[ 9.5]" becomes "[10.0]". */
        if (*shape == ' ' || cp_text_is_blank(*at))
            at = cp_text_skip_blanks(at);
        if (*shape != ' ' && (!*at || next_shape(&at) != *shape))
            return 0;
    }
    return (gsize)(at - line);
}

/* The length of the label in "12:", "[12]", "node1:", "node1 |" or "[1,12]<stdout>:", else 0. */
static gsize measure_label(const char **word, gsize length)
{
    const char *start = *word, *tag = g_strstr_len(start, (gssize)length, "]<std");
    if (tag) {
        for (*word = tag; *word > start && g_ascii_isdigit((*word)[-1]);)
            --*word;
        return (gsize)(tag - *word);
    }
    gboolean bracketed = *start == '[';
    *word += bracketed;
    gsize name = 0, digits = strspn(*word, "0123456789");
    while (is_word((*word)[name]))
        name++;
    if (!g_ascii_isalpha(**word) && (digits != name || digits > RANK_DIGITS))
        return 0;
    if (bracketed + name + 1 == length)
        return (*word)[name] == (bracketed ? ']' : ':') ? name : 0;
    return name == length && *cp_text_skip_blanks(start + length) == '|' ? name : 0;
}

void cp_prefix_label(const char *line, gsize length, char label[CP_PREFIX_ROOM])
{
    label[0] = '\0';
    const char *end = line + length;
    for (const char *at = line; at < end && (at = cp_text_skip_blanks(at)) < end;) {
        gsize word_length = MIN(strcspn(at, " \t"), (gsize)(end - at));
        const char *word = at;
        gsize label_length = measure_label(&word, word_length), used = strlen(label);
        g_strlcpy(label + used, word, MIN(label_length + 1, CP_PREFIX_ROOM - used));
        at += word_length;
    }
}

void cp_prefix_blank_tags(char *text)
{
    for (char *tag; (tag = strstr(text, "]<std"));) {
        char *start = memrchr(text, '[', (gsize)(tag - text));
        text = tag + strlen("]<std");
        if (start && (g_str_has_prefix(text, "out>:") || g_str_has_prefix(text, "err>:")))
            memset(start, ' ', (gsize)(text - start) + strlen("out>:"));
    }
}

void cp_prefix_remove_styling(char *line)
{
    if (!strpbrk(line, "\033\xc2"))
        return;
    char *out = line;
    const char *quote = strchrnul(line, '"'); /* what is quoted is a value */
    for (const char *at = line; *at;) {
        if (at[0] == '\033' && at[1] == '[') {
            at += 2 + strspn(at + 2, "0123456789;?");
            at += *at != '\0';
        } else if (at[0] == '\xc2' && at[1] == '\xa0' && at < quote) {
            *out++ = ' ';
            at += 2;
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
}
