#include "config.h"
#include "results/fields.h"

static void clear_field(gpointer data)
{
    CpField *field = data;
    g_free(field->name);
    g_free(field->value);
}

CpFields *cp_fields_new(void)
{
    CpFields *fields = g_array_new(FALSE, FALSE, sizeof(CpField));
    g_array_set_clear_func(fields, clear_field);
    return fields;
}

/* Sets *index to where `name` is, or else to where it belongs. */
static gboolean locate(const CpFields *fields, const char *name, guint *index)
{
    guint low = 0, high = fields->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (strcmp(cp_fields_at(fields, middle)->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return low < fields->len && strcmp(cp_fields_at(fields, low)->name, name) == 0;
}

void cp_fields_set(CpFields *fields, const char *name, const char *value)
{
    guint index;
    gboolean present = locate(fields, name, &index);
    if (!present && fields->len > CP_FIELDS_MOST)
        return;
    /* Copied first, since the arguments may be the old field's own strings. */
    CpField field = {value ? g_strdup(name) : NULL, g_strdup(value)};
    if (present)
        g_array_remove_index(fields, index);
    if (field.value)
        g_array_insert_val(fields, index, field);
}

const char *cp_fields_get(const CpFields *fields, const char *name)
{
    guint index;
    return locate(fields, name, &index) ? cp_fields_at(fields, index)->value : NULL;
}
