/* Which keys a map may hold. After cp_schema_check, its values can be read without more checks. */
#pragma once
#include "config/yaml.h"

typedef enum {
    CP_KEY_TEXT,    /* one of `choices`, in any letter case, if there are any */
    CP_KEY_FLAG,    /* true, false, yes, no, on, off, 1 or 0 */
    CP_KEY_INTEGER, /* from `min` to `max`, or one of `choices` */
    CP_KEY_REAL,    /* from `min` to `max` */
    CP_KEY_BYTES,   /* see core/bytes.h */
    CP_KEY_SECONDS, /* see core/seconds.h; from `min` to `max` */
    CP_KEY_MAP,     /* of `keys` */
    CP_KEY_ANY,     /* someone else checks it */
} CpKeyType;

typedef struct CpKey CpKey;
struct CpKey {
    const char *name; /* "*" stands for any other name. NULL ends a table. */
    CpKeyType type;
    gboolean list;   /* a list of such values is allowed too */
    double min, max; /* a max of 0 is no limit */
    const char *const *choices;
    const CpKey *keys; /* in a table's last row: more keys of the same map */
};

/* Accepts NULL, and any key without a value. */
gboolean cp_schema_check(const CpYaml *map, const CpKey *keys, GError **error);

/* Keys that start with "." or "x-" mean nothing, so that they can hold anchors. */
gboolean cp_schema_is_free_key(const char *name);

/* For checked values; each gives `otherwise` for NULL. */
gboolean cp_schema_flag(const CpYaml *value, gboolean otherwise);
double cp_schema_number(const CpYaml *value, double otherwise); /* an integer, real or seconds */
gint64 cp_schema_bytes(const CpYaml *value, gint64 otherwise);
gboolean cp_schema_is(const CpYaml *value, const char *choice); /* FALSE for NULL */
