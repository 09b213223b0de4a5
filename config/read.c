/* Builds the tree of config/yaml.h from libyaml's events. */
#include "config.h"

#include <errno.h>
#include <yaml.h>

#include "config/yaml.h"

enum {
    MAX_FILE_MIB = 8,
    MAX_DEPTH = 32,
    MAX_VALUES = 1000000,
    MAX_TEXT_MIB = 64,
    MIB = 1 << 20,
};

/* What a node would come to if its aliases were written out. */
typedef struct {
    double values, bytes;
    int depth;
} Extent;

typedef struct {
    CpYaml *node;
    Extent extent;
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text, *origin;
    GHashTable *anchors;
    gsize values; /* that were built or copied */
    GError **error;
} Reader;

#define HERE(reader)                                                                               \
    (&(CpYaml){.file = (reader)->origin, .line = (int)(reader)->event.start_mark.line + 1})

static void free_anchor(gpointer data)
{
    cp_yaml_unref(((Anchor *)data)->node);
    g_free(data);
}

static gboolean advance(Reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return TRUE;

    const yaml_parser_t *parser = &reader->parser;
    CpYaml where = {.file = reader->origin, .line = (int)parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) {
        for (gsize i = 0; i < parser->problem_offset; i++)
            where.line += reader->text[i] == '\n';
        return cp_yaml_fail(&where, reader->error, "%s; save the file as UTF-8 text",
                            parser->problem);
    }
    if (!parser->context)
        return cp_yaml_fail(&where, reader->error, "broken YAML: %s", parser->problem);
    return cp_yaml_fail(&where, reader->error, "broken YAML: %s %s from line %zu", parser->problem,
                        parser->context, parser->context_mark.line + 1);
}

static gboolean spend(Reader *reader, gsize values)
{
    reader->values += values;
    return reader->values <= MAX_VALUES ||
           cp_yaml_fail(HERE(reader), reader->error, "%zu values so far; the limit is %d",
                        reader->values, MAX_VALUES);
}

static CpYaml *read_node(Reader *reader, int depth, Extent *extent);

static CpYaml *read_child(Reader *reader, int depth, Extent *parent)
{
    Extent extent = {0};
    CpYaml *child = read_node(reader, depth + 1, &extent);
    parent->values += extent.values;
    parent->bytes += extent.bytes;
    parent->depth = MAX(parent->depth, extent.depth + 1);
    return child;
}

static CpYaml *read_scalar(Reader *reader, Extent *extent)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)reader->event.data.scalar.value;
    int line = HERE(reader)->line;
    extent->bytes = (double)reader->event.data.scalar.length;
    if (strlen(text) != reader->event.data.scalar.length) {
        cp_yaml_fail(HERE(reader), reader->error, "a text holds a zero byte");
        return NULL;
    }
    if (reader->event.data.scalar.plain_implicit && g_strv_contains(nulls, text))
        return cp_yaml_new(CP_YAML_NULL, reader->origin, line);
    return cp_yaml_new_text(text, reader->origin, line);
}

static CpYaml *read_list(Reader *reader, int depth, Extent *extent)
{
    g_autoptr(CpYaml) list = cp_yaml_new(CP_YAML_LIST, reader->origin, HERE(reader)->line);
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return g_steal_pointer(&list);
        g_autoptr(CpYaml) item = read_child(reader, depth, extent);
        if (!item)
            break;
        cp_yaml_append(list, item);
    }
    return NULL;
}

/* A map's own keys win over merged ones, and earlier merged ones over later. */
static gboolean merge_into(Reader *reader, CpYaml *map, const CpYaml *key, const CpYaml *sources)
{
    gboolean several = sources->kind == CP_YAML_LIST;
    for (guint i = 0; i < (several ? cp_yaml_count(sources) : 1); i++) {
        const CpYaml *source = several ? cp_yaml_at(sources, i) : sources;
        if (source->kind != CP_YAML_MAP)
            return cp_yaml_fail(key, reader->error, "'<<' takes a map or a list of maps");
        if (!spend(reader, cp_yaml_count(source) + 1))
            return FALSE;
        for (guint k = 0; k < cp_yaml_count(source); k++)
            if (!cp_yaml_has(map, cp_yaml_key_at(source, k)->text))
                cp_yaml_put(map, cp_yaml_key_at(source, k), cp_yaml_at(source, k));
    }
    return TRUE;
}

static CpYaml *read_map(Reader *reader, int depth, Extent *extent)
{
    g_autoptr(CpYaml) map = cp_yaml_new(CP_YAML_MAP, reader->origin, HERE(reader)->line);
    g_autoptr(CpYaml) own_keys = cp_yaml_new(CP_YAML_MAP, reader->origin, 0);
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return g_steal_pointer(&map);
        g_autoptr(CpYaml) key = read_child(reader, depth, extent);
        g_autoptr(CpYaml) value = key && advance(reader) ? read_child(reader, depth, extent) : NULL;
        if (!value)
            break;
        if (key->kind != CP_YAML_TEXT) {
            cp_yaml_fail(key, reader->error, "a key must be a text");
            break;
        }
        const CpYaml *first = cp_yaml_get(own_keys, key->text);
        if (first) {
            cp_yaml_fail(key, reader->error, "'%s' was already set on line %d", key->text,
                         first->line);
            break;
        }
        if (strcmp(key->text, "<<") != 0) {
            cp_yaml_put(own_keys, key, key);
            cp_yaml_put(map, key, value);
        } else if (!merge_into(reader, map, key, value)) {
            break;
        }
    }
    return NULL;
}

static CpYaml *read_alias(Reader *reader, Extent *extent)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(reader->anchors, name);
    if (!anchor) {
        cp_yaml_fail(HERE(reader), reader->error, "no anchor '&%s' is complete before '*%s'", name,
                     name);
        return NULL;
    }
    *extent = anchor->extent;
    return cp_yaml_ref(anchor->node);
}

static CpYaml *read_node(Reader *reader, int depth, Extent *extent)
{
    const yaml_event_t *event = &reader->event;
    if (depth > MAX_DEPTH) {
        cp_yaml_fail(HERE(reader), reader->error, "nested deeper than %d levels", MAX_DEPTH);
        return NULL;
    }
    if (!spend(reader, 1))
        return NULL;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, extent);

    gboolean scalar = event->type == YAML_SCALAR_EVENT,
             map = event->type == YAML_MAPPING_START_EVENT;
    g_autofree char *name = g_strdup((const char *)(scalar ? event->data.scalar.anchor
                                                    : map  ? event->data.mapping_start.anchor
                                                           : event->data.sequence_start.anchor));
    extent->values = 1;
    CpYaml *node = scalar ? read_scalar(reader, extent)
                   : map  ? read_map(reader, depth, extent)
                          : read_list(reader, depth, extent);
    if (node && extent->depth > MAX_DEPTH) {
        cp_yaml_fail(node, reader->error, "aliases nest deeper than %d levels", MAX_DEPTH);
        g_clear_pointer(&node, cp_yaml_unref);
    }
    if (node && name) {
        Anchor anchor = {cp_yaml_ref(node), *extent};
        g_hash_table_insert(reader->anchors, g_steal_pointer(&name),
                            g_memdup2(&anchor, sizeof anchor));
    }
    return node;
}

static gboolean check_root(const CpYaml *root, Extent extent, GError **error)
{
    if (extent.values > MAX_VALUES)
        return cp_yaml_fail(root, error, "aliases expand to %.15g values; the limit is %d",
                            extent.values, MAX_VALUES);
    if (extent.bytes > (double)MAX_TEXT_MIB * MIB)
        return cp_yaml_fail(root, error, "aliases expand to %.0f MiB of text; the limit is %d MiB",
                            extent.bytes / MIB, MAX_TEXT_MIB);
    return root->kind == CP_YAML_MAP || cp_yaml_fail(root, error, "expected 'key: value' lines");
}

/* Empty documents, as after a closing "---", are passed over. */
static CpYaml *read_stream(Reader *reader)
{
    g_autoptr(CpYaml) root = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            if (!root)
                cp_yaml_fail(&(CpYaml){.file = reader->origin, .line = 1}, reader->error,
                             "the file is empty");
            return g_steal_pointer(&root);
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Extent extent = {0};
        g_autoptr(CpYaml) document = advance(reader) ? read_node(reader, 0, &extent) : NULL;
        if (!document)
            break;
        if (document->kind == CP_YAML_NULL)
            continue;
        if (root) {
            cp_yaml_fail(document, reader->error, "a second document; a file holds only one");
            break;
        }
        if (!check_root(document, extent, reader->error))
            break;
        root = g_steal_pointer(&document);
    }
    return NULL;
}

/* Whether the first line that is no comment is "[table]" or "key = value". */
static gboolean is_toml(const char *text, gsize length)
{
    g_autoptr(GRegex) start = g_regex_new(
        "\\A(?:\xef\xbb\xbf)?(?:\\s++|#.*+)*+(?:\\[\\[?[\\w.\"-]+\\]\\]?\\s|[\\w.\"-]+[ \\t]*=)",
        G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(start, text, (gssize)length, 0, 0, NULL, NULL);
}

static void refuse_toml(const char *origin, GError **error)
{
    gsize stem = strlen(origin) - (g_str_has_suffix(origin, ".toml") ? strlen(".toml") : 0);
    g_autofree char *yaml = g_strdup_printf("%.*s.yaml", (int)stem, origin);
    g_autofree char *from = g_shell_quote(origin), *to = g_shell_quote(yaml);
    cp_yaml_fail(&(CpYaml){.file = origin, .line = 1}, error,
                 "this is TOML, and commsperf reads YAML. Convert it with Python 3.11 or later:\n"
                 "python3 -c 'import sys, json, tomllib; json.dump(tomllib.load(sys.stdin.buffer), "
                 "sys.stdout, indent=2, ensure_ascii=False)' <%s >%s",
                 from, to);
}

CpYaml *cp_yaml_parse(const char *text, gsize length, const char *origin, GError **error)
{
    if (length > (gsize)MAX_FILE_MIB * MIB) {
        cp_yaml_fail(&(CpYaml){.file = origin}, error, "larger than the limit of %d MiB",
                     MAX_FILE_MIB);
        return NULL;
    }
    if (is_toml(text, length)) {
        refuse_toml(origin, error);
        return NULL;
    }
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_anchor);
    Reader reader = {.text = text, .origin = origin, .anchors = anchors, .error = error};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    CpYaml *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}

CpYaml *cp_yaml_load(const char *path, GError **error)
{
    /* One byte more than the limit shows that a file, or an endless pipe, is past it. */
    gsize capacity = (gsize)MAX_FILE_MIB * MIB + 1;
    g_autofree char *text = g_malloc(capacity);
    FILE *file = fopen(path, "rbe");
    gsize length = file ? fread(text, 1, capacity, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause) {
        cp_yaml_fail(&(CpYaml){.file = path}, error, "%s", g_strerror(cause));
        return NULL;
    }
    return cp_yaml_parse(text, length, path, error);
}
