/* Named text values, kept sorted by name. */
#pragma once
#include <glib.h>

typedef struct {
    char *name, *value;
} CpField;

typedef GArray CpFields; /* of CpField; free with g_array_unref */

enum { CP_FIELDS_MOST = 16384 };

CpFields *cp_fields_new(void);

/* Copies both. A NULL value removes the field. Once there are more than CP_FIELDS_MOST, new names
 * are passed over: whoever fills them from a file checks the count. */
void cp_fields_set(CpFields *fields, const char *name, const char *value);

/* NULL if there is no such field. */
const char *cp_fields_get(const CpFields *fields, const char *name);

static inline const CpField *cp_fields_at(const CpFields *fields, guint index)
{
    return &g_array_index(fields, CpField, index);
}
