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

char *cp_marks_describe_subject(const CpLabels *labels)
{
    if (cp_labels_integer(labels, "ranks", 0) != 1 || !cp_labels_are_of_copy(labels))
        return cp_marks_describe(labels);
    g_autoptr(GArray) rest =
        cp_labels_filter(labels, cp_label_is_not_among, CP_NAMES("nodes", "ranks"));
    return cp_marks_describe(rest);
}

gboolean cp_labels_are_of_copy(const CpLabels *labels)
{
    const char *benchmark = cp_labels_get(labels, "benchmark");
    return benchmark && g_strv_contains(CP_NAMES("memcpy", "multicopy"), benchmark);
}

gboolean cp_label_is_not_among(const char *name, gconstpointer names)
{
    return !g_strv_contains(names, name);
}
