#include "config.h"
#include "report/results/marks.h"

gboolean cp_label_is_mark(const char *name)
{
    return g_str_has_prefix(name, "report.");
}

static gboolean is_not_mark(const char *name, gconstpointer unused G_GNUC_UNUSED)
{
    return !cp_label_is_mark(name);
}

char *cp_marks_describe(const CpLabels *labels)
{
    g_autoptr(GArray) plain = cp_labels_filter(labels, is_not_mark, NULL);
    g_autofree char *described = cp_labels_describe(plain);
    GString *text = g_string_new(described);
    for (guint i = 0; i < labels->len; i++)
        if (cp_label_is_mark(cp_labels_at(labels, i)->name))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                                   cp_labels_at(labels, i)->value);
    return g_string_free(text, FALSE);
}

gboolean cp_label_is_not_among(const char *name, gconstpointer names)
{
    return !g_strv_contains(names, name);
}
