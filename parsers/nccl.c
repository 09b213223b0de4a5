#include "config.h"
#include "parsers/nccl.h"

#include "core/collective.h"

static const struct {
    const char *name;
    char letter;
    const char *usual; /* the value that needs no mention */
} flags[] = {
    {"nthreads", 't', "1"},
    {"ngpus", 'g', "1"},
    {"minbytes", 'b', NULL},
    {"maxbytes", 'e', NULL},
    {"stepbytes", 'i', NULL},
    {"stepfactor", 'f', NULL},
    {"iters", 'n', NULL},
    {"agg_iters", 'm', "1"},
    {"warmup_iters", 'w', NULL},
    {"run_cycles", 'N', "1"},
    {"parallel_init", 'p', "0"},
    {"check", 'c', NULL},
    {"op", 'o', NULL},
    {"datatype", 'd', NULL},
    {"root", 'r', NULL},
    {"blocking", 'z', "0"},
    {"stream_null", 'y', "0"},
    {"timeout", 'T', NULL},
    {"cudagraph", 'G', "0"},
    {"report_cputime", 'C', "0"},
    {"report_timestamps", 'S', "0"},
    {"output_file", 'J', NULL},
    {"average", 'a', "1"},
    {"local_register", 'R', "0"},
    {"cta_policy", 'x', NULL},
    {"device_implementation", 'D', "0"},
    {"device_cta_count", 'V', NULL},
    {"memory", 'M', "0"},
    {"unalign", 'u', "0"},
    {"per_iter_timing", 'I', "0"},
    {"per_iter_skip", 'K', "0"},
};

void cp_nccl_set_benchmark(CpRun *run, const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    CpCollectiveKind kind = cp_collective_find(name);
    char *suffix = strstr(name, "_perf");
    if (suffix)
        *suffix = '\0';
    cp_run_set_text(&run->benchmark,
                    kind == CP_COLLECTIVE_UNKNOWN ? name : cp_collective_name(kind));
}

void cp_nccl_set_version(CpRun *run, gint64 code)
{
    if (code <= 0 || code > G_MAXINT)
        return;
    int number = (int)code, major = number < 10000 ? 1000 : 10000; /* it widened in 2.9 */
    g_autofree char *version =
        g_strdup_printf("%d.%d.%d", number / major, number % major / 100, number % 100);
    cp_fields_set(run->fields, "info.nccl_version", version);
}

static void set_field(CpRun *run, const char *kind, const char *name, const char *value)
{
    g_autofree char *field = g_strconcat(kind, name, NULL);
    cp_fields_set(run->fields, field, value);
}

void cp_nccl_set_setting(CpRun *run, const char *name, const char *value)
{
    for (gsize i = 0; value && i < G_N_ELEMENTS(flags); i++)
        if (strcmp(flags[i].name, name) == 0 && g_strcmp0(flags[i].usual, value) != 0)
            set_field(run, flags[i].usual ? "param." : "info.", name, value);
}

void cp_nccl_set_flags(CpRun *run, const char *const *words)
{
    for (; *words; words++) {
        const char *word = *words;
        if (word[0] != '-' || !word[1])
            continue;
        gboolean is_long = word[1] == '-';
        gsize length = is_long ? strcspn(word, "=") : 2;
        const char *value = word + length + (is_long && word[length]);
        if (!*value && words[1])
            value = *++words;
        g_autofree char *typed = g_strndup(word + 1 + is_long, length - 1 - is_long);
        const char *name = typed;
        for (gsize i = 0; !is_long && i < G_N_ELEMENTS(flags); i++)
            name = flags[i].letter == word[1] ? flags[i].name : name;
        if (strcmp(name, "output_file") != 0)
            set_field(run, "param.", name, value);
    }
}

void cp_nccl_add_row(CpRun *run, const CpMeasurement *row)
{
    cp_rows_add(run->rows, row);
    if (row->wrong > 0)
        cp_run_worsen(run, CP_STATUS_WRONG, "wrong values");
}

void cp_nccl_become_rccl(CpRun *run)
{
    cp_run_set_text(&run->tool, "rccl-tests");
    cp_run_set_text(&run->backend, "rccl");
}
