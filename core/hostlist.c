#include "config.h"
#include "core/hostlist.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 9, MAX_NAME = 256 };

/* A host name as a stem and the number that ends it. */
typedef struct {
    int stem_length, digits;
    long number;
} Numbered;

static Numbered split_name(const char *host)
{
    int length = (int)strlen(host), digits = 0;
    while (digits < length && digits < MAX_DIGITS &&
           isdigit((unsigned char)host[length - digits - 1]))
        digits++;
    return (Numbered){length - digits, digits, strtol(host + length - digits, NULL, 10)};
}

static bool share_stem(const char *a, const char *b)
{
    Numbered x = split_name(a), y = split_name(b);
    return x.digits && y.digits && x.stem_length == y.stem_length &&
           strncmp(a, b, (size_t)x.stem_length) == 0;
}

/* Prints the numbers of hosts that share a stem: "01-04,07". */
static void print_ranges(FILE *out, const char *const *hosts, size_t count)
{
    for (size_t i = 0, end; i < count; i = end) {
        Numbered first = split_name(hosts[i]);
        for (end = i + 1; end < count; end++) {
            char next[24];
            snprintf(next, sizeof next, "%0*ld", first.digits, first.number + (long)(end - i));
            if (strcmp(hosts[end] + first.stem_length, next) != 0)
                break;
        }
        fprintf(out, "%s%s", i ? "," : "", hosts[i] + first.stem_length);
        if (end - i > 1)
            fprintf(out, "-%s", hosts[end - 1] + first.stem_length);
    }
}

char *cp_hostlist_compress(const char *const *hosts, size_t count)
{
    char *list = NULL;
    size_t length;
    FILE *out = open_memstream(&list, &length);
    if (!out)
        return NULL;
    for (size_t i = 0, end; i < count; i = end) {
        for (end = i + 1; end < count && share_stem(hosts[i], hosts[end]);)
            end++;
        fputs(i ? "," : "", out);
        if (end - i == 1) {
            fputs(hosts[i], out);
            continue;
        }
        fprintf(out, "%.*s[", split_name(hosts[i]).stem_length, hosts[i]);
        print_ranges(out, hosts + i, end - i);
        fputc(']', out);
    }
    fclose(out);
    return list;
}

typedef struct {
    char **hosts;
    size_t count, capacity;
    char name[MAX_NAME]; /* the one being put together */
    const char *problem;
} Expansion;

static bool refuse(Expansion *expansion, const char *problem)
{
    expansion->problem = problem;
    return false;
}

static bool add_host(Expansion *expansion, size_t length)
{
    if (expansion->count == CP_HOSTLIST_MAX_HOSTS)
        return refuse(expansion, "more than 131072 hosts");
    if (expansion->count + 2 > expansion->capacity) {
        char **hosts = reallocarray(expansion->hosts, expansion->capacity *= 2, sizeof *hosts);
        if (!hosts)
            return refuse(expansion, "out of memory");
        expansion->hosts = hosts;
    }
    char *host = strndup(expansion->name, length);
    expansion->hosts[expansion->count++] = host;
    expansion->hosts[expansion->count] = NULL;
    return host || refuse(expansion, "out of memory");
}

static const char *read_number(const char *text, long *number)
{
    size_t digits = strspn(text, "0123456789");
    *number = strtol(text, NULL, 10);
    return digits > 0 && digits <= MAX_DIGITS ? text + digits : NULL;
}

/* Adds every host that starts with `length` bytes of the name and goes on as `pattern` says.
 * Returns the end of the pattern, or NULL. */
static const char *expand_pattern(Expansion *expansion, size_t length, const char *pattern)
{
    size_t plain = strcspn(pattern, "[], \t\r\n");
    if (length + plain + MAX_DIGITS >= MAX_NAME)
        return refuse(expansion, "a name is too long"), NULL;
    memcpy(expansion->name + length, pattern, plain);
    length += plain;
    pattern += plain;
    if (*pattern != '[' && *pattern != ']')
        return add_host(expansion, length) ? pattern : NULL;

    const char *close = strchr(pattern, ']'), *end = NULL;
    for (const char *range = pattern; close && range < close;) {
        long first, last;
        const char *after = read_number(range + 1, &first);
        int digits = after ? (int)(after - range - 1) : 0;
        last = first;
        range = after && *after == '-' ? read_number(after + 1, &last) : after;
        if (!range || last < first || (*range != ',' && range != close))
            return NULL;
        for (long number = first; number <= last; number++) {
            int added =
                snprintf(expansion->name + length, MAX_NAME - length, "%0*ld", digits, number);
            end = expand_pattern(expansion, length + (size_t)added, close + 1);
            if (!end)
                return NULL;
        }
    }
    return end;
}

char **cp_hostlist_expand(const char *list, CpError *error)
{
    Expansion expansion = {.hosts = calloc(8, sizeof(char *)),
                           .capacity = 8,
                           .problem = "expected one like node[01-04,07]"};
    const char *rest = expansion.hosts ? list : NULL;
    while (rest && *(rest += strspn(rest, ", \t\r\n")))
        rest = expand_pattern(&expansion, 0, rest);
    if (rest)
        return expansion.hosts;
    cp_error_set(error, "bad host list '%.200s': %s", list, expansion.problem);
    cp_hostlist_free(expansion.hosts);
    return NULL;
}

void cp_hostlist_free(char **hosts)
{
    for (char **host = hosts; host && *host; host++)
        free(*host);
    free(hosts);
}
