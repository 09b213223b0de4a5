#include "config.h"
#include "store/url.h"

#include "core/suggest.h"

const char *const cp_url_filters[] = {"system", "benchmark", "backend", "name",  "job",
                                      "run",    "tool",      "status",  "nodes", "ranks",
                                      "since",  "until",     "date",    NULL};

/* NULL for nothing. A stray '%' stands for itself, as it does for SQLAlchemy. */
static char *decode(const char *start, const char *end)
{
    if (start >= end)
        return NULL;
    char *text = g_uri_unescape_segment(start, end, NULL);
    return text ? text : g_strndup(start, (gsize)(end - start));
}

/* GUri refuses the passwords that people paste, with their '/', '#', '?' and '@'. */
static const char *take_credentials(CpUrl *url, const char *start)
{
    const char *at = strrchr(start, '@'), *first_at = strchr(start, '@');
    const char *slash = strchr(first_at ? first_at : start, '/');
    const char *query = slash ? strchr(slash, '?') : NULL;
    if (at && query && at > query)
        at = memrchr(start, '@', (gsize)(query - start));
    const char *option = at ? g_strstr_len(start, at - start, "password=") : NULL;
    if (!at || (option && option > start && strchr("?&", option[-1])))
        return start;
    const char *colon = memchr(start, ':', (gsize)(at - start));
    url->user = decode(start, colon ? colon : at);
    url->password = colon ? decode(colon + 1, at) : NULL;
    return at + 1;
}

static gboolean take_address(CpUrl *url, const char *start, const char *end, GError **error)
{
    const char *bracket = *start == '[' ? memchr(start, ']', (gsize)(end - start)) : NULL;
    const char *from = bracket ? bracket : start, *colon = memchr(from, ':', (gsize)(end - from));
    url->host = bracket ? decode(start + 1, bracket) : decode(start, colon ? colon : end);
    url->port = colon ? decode(colon + 1, end) : NULL;
    return !url->port || g_ascii_string_to_unsigned(url->port, 10, 1, G_MAXUINT16, NULL, NULL) ||
           cp_store_misused(error, "the port in a database URL is not a number from 1 to 65535");
}

static gboolean take_options(CpUrl *url, const char *query, GError **error)
{
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        const char *equals = strchr(*pair, '=');
        if (!**pair)
            continue;
        g_autofree char *name = equals ? decode(*pair, equals) : NULL;
        g_autofree char *value = equals ? decode(equals + 1, strchr(equals, '\0')) : NULL;
        if (!name || !value)
            return cp_store_misused(error,
                                    "the options of a database URL go as ?NAME=VALUE&NAME=VALUE");
        if (cp_fields_get(url->options, name))
            return cp_store_misused(error, "a database URL has the option '%s' twice", name);
        cp_fields_set(url->options, name, value);
    }
    if (!url->password)
        url->password = cp_url_take_option(url, "password");
    return TRUE;
}

static CpUrl *url_new(char *scheme)
{
    CpUrl *url = g_new0(CpUrl, 1);
    url->scheme = scheme;
    url->options = cp_fields_new();
    return url;
}

CpUrl *cp_url_parse(const char *text, GError **error)
{
    gsize length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+_");
    if (!g_str_has_prefix(text + length, "://")) {
        cp_store_misused(error, "a database URL starts with sqlite:///, postgresql:// or mysql://");
        return NULL;
    }
    g_autoptr(CpUrl) url = url_new(g_ascii_strdown(text, (gssize)strcspn(text, "+:")));
    const char *start = text + length + strlen("://");
    gboolean is_file = g_str_equal(url->scheme, "sqlite");
    const char *address = is_file ? start : take_credentials(url, start);
    const char *query = strchrnul(address, '?'), *slash = MIN(strchrnul(address, '/'), query);
    if (is_file && slash != address) {
        cp_store_misused(error, "write sqlite:///RELATIVE/PATH or sqlite:////ABSOLUTE/PATH");
        return NULL;
    }
    if (!take_address(url, address, slash, error) ||
        !take_options(url, query + (*query == '?'), error))
        return NULL;
    url->name = decode(MIN(slash + 1, query), query);
    url->shown = g_strdup_printf("%s://%s%s%.*s", url->scheme, url->user ? url->user : "",
                                 url->user ? "@" : "", (int)(query - address), address);
    return g_steal_pointer(&url);
}

CpUrl *cp_url_for_sqlite(const char *path)
{
    CpUrl *url = url_new(g_strdup("sqlite"));
    url->name = g_strdup(path);
    url->shown = g_strconcat("sqlite:///", path, NULL);
    return url;
}

void cp_url_free(CpUrl *url)
{
    char *texts[] = {url->scheme, url->user, url->password, url->host,
                     url->port,   url->name, url->shown};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(url->options);
    g_free(url);
}

char *cp_url_take_option(CpUrl *url, const char *name)
{
    char *value = g_strdup(cp_fields_get(url->options, name));
    cp_fields_set(url->options, name, NULL);
    return value;
}

gboolean cp_url_check_options(const CpUrl *url, const char *const *known, GError **error)
{
    for (guint i = 0; i < url->options->len; i++) {
        const char *name = cp_fields_at(url->options, i)->name;
        if (g_strv_contains(known, name))
            continue;
        CpSuggestion suggestion = {.typed = name};
        for (const char *const *filter = cp_url_filters; *filter; filter++)
            cp_suggest_offer(&suggestion, *filter);
        for (; *known; known++)
            cp_suggest_offer(&suggestion, *known);
        return cp_store_misused(error, "unknown option '%s'; did you mean '%s'?", name,
                                suggestion.nearest);
    }
    return TRUE;
}
