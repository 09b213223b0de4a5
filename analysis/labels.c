#include "config.h"
#include "analysis/labels.h"

typedef enum { BARE, COUNTED, NAMED, ASSIGNED } Wording;

typedef struct {
    const char *name;
    CpDimension dimension;
    Wording wording;
} Known;

/* Names that are not listed, which are variables and flags, sort after these. */
static const Known known_names[] = {
    {"benchmark", CP_DIMENSION_OPERATION, BARE},
    {"backend", CP_DIMENSION_SETTING, BARE},
    {"nodes", CP_DIMENSION_OPERATION, COUNTED},
    {"ranks", CP_DIMENSION_OPERATION, COUNTED},
    {"dtype", CP_DIMENSION_OPERATION, BARE},
    {"op", CP_DIMENSION_OPERATION, BARE},
    {"root", CP_DIMENSION_OPERATION, NAMED},
    {"placement", CP_DIMENSION_OPERATION, BARE},
    {"group", CP_DIMENSION_OPERATION, NAMED},
    {"direction", CP_DIMENSION_OPERATION, BARE},
    {"method", CP_DIMENSION_OPERATION, BARE},
    {"residence", CP_DIMENSION_OPERATION, BARE},
    {"threads", CP_DIMENSION_OPERATION, COUNTED},
    {"name", CP_DIMENSION_SETTING, BARE},
    {"file", CP_DIMENSION_SETTING, NAMED},
    {"tool", CP_DIMENSION_SETTING, BARE},
    {"system", CP_DIMENSION_PLACE, BARE},
    {"hosts", CP_DIMENSION_PLACE, BARE},
    {"host", CP_DIMENSION_PLACE, BARE},
    {"device", CP_DIMENSION_PLACE, NAMED},
    {"peer", CP_DIMENSION_PLACE, NAMED},
    {"info.gpu_index", CP_DIMENSION_PLACE, NAMED},
    {"info.gpu", CP_DIMENSION_PLATFORM, BARE},
    {"info.cpu", CP_DIMENSION_PLATFORM, BARE},
    {"info.network", CP_DIMENSION_PLATFORM, NAMED},
    {"info.nics", CP_DIMENSION_PLATFORM, NAMED},
    {"info.gpudirect", CP_DIMENSION_PLATFORM, NAMED},
    {"info.nccl_version", CP_DIMENSION_PLATFORM, NAMED},
    {"info.cuda_version", CP_DIMENSION_PLATFORM, NAMED},
    {"info.driver_version", CP_DIMENSION_PLATFORM, NAMED},
    {"info.mpi_version", CP_DIMENSION_PLATFORM, NAMED},
    {"info.kernel", CP_DIMENSION_PLATFORM, NAMED},
    {"info.groups", CP_DIMENSION_OPERATION, COUNTED},
};

/* Settings that choose which rows there are, or where they go, and leave each row as it is. */
static const char *const not_dimensions[] = {
    "param.minbytes",   "param.maxbytes",      "param.stepbytes",
    "param.stepfactor", "param.sizes",         "param.datatype",
    "param.op",         "param.root",          "param.placement",
    "param.direction",  "param.method",        "param.threads",
    "param.backend",    "param.timeout",       "param.output_file",
    "param.record",     "param.log",           "param.name",
    "param.run_cycles", "env.NCCL_DEBUG_FILE", NULL,
};

static const Known *find_known(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(known_names); i++)
        if (name[0] == known_names[i].name[0] && strcmp(name, known_names[i].name) == 0)
            return &known_names[i];
    return NULL;
}

CpDimension cp_dimension_of(const char *name)
{
    const Known *known = find_known(name);
    if (known)
        return known->dimension;
    if (g_str_has_prefix(name, "info.env."))
        return g_str_has_suffix(name, "DEBUG_FILE") ? CP_DIMENSION_NONE : CP_DIMENSION_PLATFORM;
    gboolean chosen = g_str_has_prefix(name, "env.") || g_str_has_prefix(name, "param.");
    return chosen && !g_strv_contains(not_dimensions, name) ? CP_DIMENSION_SETTING
                                                            : CP_DIMENSION_NONE;
}

gboolean cp_dimension_is_operation(const char *name, G_GNUC_UNUSED gconstpointer unused)
{
    return cp_dimension_of(name) == CP_DIMENSION_OPERATION;
}

gboolean cp_dimension_is_not_place(const char *name, G_GNUC_UNUSED gconstpointer unused)
{
    return cp_dimension_of(name) != CP_DIMENSION_PLACE;
}

gboolean cp_dimension_is_among(const char *name, gconstpointer names)
{
    return g_strv_contains(names, name);
}

int cp_labels_compare_names(const char *a, const char *b)
{
    const Known *known_a = find_known(a), *known_b = find_known(b);
    if (known_a && known_b)
        return (int)(known_a - known_b);
    return known_a ? -1 : known_b ? 1 : strcmp(a, b);
}

CpLabels *cp_labels_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(CpLabel));
}

static gboolean is_filler(const char *name, const char *value)
{
    if (g_str_has_prefix(name, "env."))
        return g_ascii_strcasecmp(value, "default") == 0;
    return (g_str_equal(name, "op") && g_str_equal(value, "none")) ||
           (g_str_equal(name, "root") && value[0] == '-');
}

void cp_labels_add(CpLabels *labels, const char *name, const char *value)
{
    if (!value || is_filler(name, value))
        return;
    guint index = labels->len;
    while (index > 0 && cp_labels_compare_names(cp_labels_at(labels, index - 1)->name, name) > 0)
        index--;
    CpLabel label = {g_intern_string(name), g_intern_string(value)};
    g_array_insert_val(labels, index, label);
}

void cp_labels_add_cell(CpLabels *labels, const CpColumn *column, const void *record)
{
    if (cp_column_is_empty(column, record))
        return;
    char number[24] = "";
    if (column->type == CP_COLUMN_INTEGER)
        g_snprintf(number, sizeof number, "%" G_GINT64_FORMAT, CP_CELL_INTEGER(record, column));
    cp_labels_add(labels, column->name,
                  column->type == CP_COLUMN_TEXT ? CP_CELL_TEXT(record, column) : number);
}

char *cp_labels_file_pattern(const char *source)
{
    char *file = g_path_get_basename(source);
    char *end = file;
    for (const char *c = file; *c; c++)
        if (!g_ascii_isdigit(*c))
            *end++ = *c;
        else if (!g_ascii_isdigit(c[1]))
            *end++ = '*';
    *end = '\0';
    return file;
}

/* Logs that do not name their collective are told apart by their files' names. */
static void add_file(CpLabels *labels, const char *source)
{
    g_autofree char *file = cp_labels_file_pattern(source);
    cp_labels_add(labels, "file", file);
}

CpLabels *cp_labels_of_run(const CpRun *run)
{
    CpLabels *labels = cp_labels_new();
    for (const CpColumn *column = cp_run_columns; column->name; column++)
        if (find_known(column->name))
            cp_labels_add_cell(labels, column, run);
    if (!run->benchmark && run->source)
        add_file(labels, run->source);
    for (guint i = 0; i < run->fields->len; i++) {
        const CpField *field = cp_fields_at(run->fields, i);
        if (cp_dimension_of(field->name) != CP_DIMENSION_NONE)
            cp_labels_add(labels, field->name, field->value);
    }
    return labels;
}

CpLabels *cp_labels_filter(const CpLabels *labels, CpDimensionFilter counts, gconstpointer data)
{
    CpLabels *kept = g_array_sized_new(FALSE, FALSE, sizeof(CpLabel), labels->len);
    for (guint i = 0; i < labels->len; i++)
        if (!counts || counts(cp_labels_at(labels, i)->name, data))
            g_array_append_vals(kept, cp_labels_at(labels, i), 1);
    return kept;
}

const char *cp_labels_get(const CpLabels *labels, const char *name)
{
    for (guint i = 0; i < labels->len; i++)
        if (strcmp(cp_labels_at(labels, i)->name, name) == 0)
            return cp_labels_at(labels, i)->value;
    return NULL;
}

const char *cp_labels_variable(const CpLabels *labels, const char *variable)
{
    char name[128];
    g_snprintf(name, sizeof name, "info.env.%s", variable);
    const char *chosen = cp_labels_get(labels, name + strlen("info."));
    return chosen ? chosen : cp_labels_get(labels, name);
}

gint64 cp_labels_integer(const CpLabels *labels, const char *name, gint64 fallback)
{
    const char *text = cp_labels_get(labels, name);
    gint64 value;
    return text && g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &value, NULL)
               ? value
               : fallback;
}

guint cp_labels_hash(gconstpointer labels)
{
    guint hash = 0;
    for (guint i = 0; i < ((const CpLabels *)labels)->len; i++)
        hash = hash * 1000003 + g_direct_hash(cp_labels_at(labels, i)->value);
    return hash;
}

gboolean cp_labels_equal(gconstpointer a, gconstpointer b)
{
    const CpLabels *left = a, *right = b;
    return left->len == right->len &&
           (left->len == 0 || memcmp(left->data, right->data, left->len * sizeof(CpLabel)) == 0);
}

GHashTable *cp_labels_table_new(void)
{
    return g_hash_table_new_full(cp_labels_hash, cp_labels_equal, (GDestroyNotify)g_array_unref,
                                 NULL);
}

void cp_labels_group(GHashTable *table, GPtrArray *groups, CpLabels *key, gpointer item)
{
    GPtrArray *group = g_hash_table_lookup(table, key);
    if (group) {
        g_array_unref(key);
    } else {
        group = g_ptr_array_new();
        g_ptr_array_add(groups, group);
        g_hash_table_insert(table, key, group);
    }
    g_ptr_array_add(group, item);
}

const char *cp_labels_short_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static void append_label(GString *text, const CpLabel *label)
{
    const Known *known = find_known(label->name);
    const char *name = cp_labels_short_name(label->name);
    switch (known ? known->wording : ASSIGNED) {
    case BARE:
        g_string_append(text, label->value);
        break;
    case COUNTED:
        g_string_append_printf(text, "%s %.*s", label->value,
                               (int)strlen(name) - g_str_equal(label->value, "1"), name);
        break;
    case NAMED:
        g_string_append_printf(text, "%s %s", name, label->value);
        break;
    case ASSIGNED:
        g_string_append_printf(text, "%s=%s", name, label->value);
        break;
    }
}

char *cp_labels_describe(const CpLabels *labels)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < labels->len; i++) {
        g_string_append(text, i ? ", " : "");
        append_label(text, cp_labels_at(labels, i));
    }
    return g_string_free(text, FALSE);
}

static gboolean belongs_in_title(const char *name, gconstpointer names)
{
    static const char *const always[] = {"benchmark", "nodes", "ranks", NULL};
    return g_strv_contains(always, name) || g_strv_contains(names, name);
}

char *cp_labels_title(const CpLabels *labels, const char *const *names)
{
    g_autoptr(GArray) shown = cp_labels_filter(labels, belongs_in_title, names);
    if (!cp_labels_get(shown, "benchmark"))
        cp_labels_add(shown, "benchmark", "unnamed benchmark");
    return cp_labels_describe(shown);
}
