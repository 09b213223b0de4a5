/* YAML as a tree whose nodes know their file and line. Scalars stay as they were written: 0x7 does
 * not become 7, nor OFF a boolean. Aliases and merge keys are resolved. */
#pragma once
#include <glib.h>

#define CP_CONFIG_ERROR (cp_config_error_quark())
enum { CP_CONFIG_ERROR_INVALID };
GQuark cp_config_error_quark(void);

typedef enum { CP_YAML_NULL, CP_YAML_TEXT, CP_YAML_LIST, CP_YAML_MAP } CpYamlKind;

typedef struct {
    CpYamlKind kind;
    const char *file; /* interned */
    int line;         /* 0 for a value that no file holds, such as a flag's */
    char *text;       /* "" unless the kind is CP_YAML_TEXT */
    GPtrArray *items; /* a list's items or a map's values, in order */
    GPtrArray *keys;  /* a map's keys */
    GHashTable *index;
} CpYaml;

/* Each takes a map at the top. The caller unrefs the result. On failure: NULL, with `error` set. */
CpYaml *cp_yaml_load(const char *path, GError **error);
CpYaml *cp_yaml_parse(const char *text, gsize length, const char *origin, GError **error);

CpYaml *cp_yaml_new(CpYamlKind kind, const char *file, int line);
CpYaml *cp_yaml_new_text(const char *text, const char *file, int line);
CpYaml *cp_yaml_ref(const CpYaml *node);
void cp_yaml_unref(CpYaml *node); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpYaml, cp_yaml_unref)

/* These take references of their own. A key that the map has keeps its place. */
void cp_yaml_append(CpYaml *list, const CpYaml *item);
void cp_yaml_append_all(CpYaml *list, const CpYaml *items); /* a list's, a text or a map, or NULL */
void cp_yaml_put(CpYaml *map, const CpYaml *key, const CpYaml *value);
void cp_yaml_put_named(CpYaml *map, const char *key, const CpYaml *value);

/* The items of a list or the values of a map. A text counts as a list of itself, and NULL as empty.
 */
guint cp_yaml_count(const CpYaml *node);
const CpYaml *cp_yaml_at(const CpYaml *node, guint index);
const CpYaml *cp_yaml_key_at(const CpYaml *map, guint index);

typedef struct {
    double values, bytes;
} CpYamlSize;

/* Adds what a node, which may be NULL, comes to with its aliases written out. */
void cp_yaml_add_size(const CpYaml *node, CpYamlSize *size);

/* NULL if `map` is NULL or no map, or if the key is absent or has no value. */
const CpYaml *cp_yaml_get(const CpYaml *map, const char *key);
const char *cp_yaml_get_text(const CpYaml *map, const char *key, const char *otherwise);
gboolean cp_yaml_has(const CpYaml *map, const char *key); /* also for a key without a value */

/* `strong` over `weak`, either of which may be NULL: maps are joined key by key, lists one after
 * the other, and anything else is replaced. */
CpYaml *cp_yaml_merge(const CpYaml *weak, const CpYaml *strong);

/* Sets `error` to "FILE:LINE: MESSAGE", and returns FALSE. */
gboolean cp_yaml_fail(const CpYaml *where, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* YAML that reads back as the same tree. The caller frees it. */
char *cp_yaml_write(const CpYaml *map);
