#include "config.h"
#include "tests/analysis/invent.h"

#include <math.h>

static void set_word(CpRun *run, const char *name, const char *value)
{
    const CpColumn *column = cp_column_find(cp_run_columns, name);
    if (g_str_equal(name, "status")) {
        cp_status_parse(value, &run->status);
    } else if (!column) {
        cp_fields_set(run->fields, name, value);
    } else if (column->type == CP_COLUMN_INTEGER) {
        CP_CELL_INTEGER(run, column) = g_ascii_strtoll(value, NULL, 10);
    } else {
        g_free((char *)CP_CELL_TEXT(run, column));
        CP_CELL_TEXT(run, column) = g_strdup(value);
    }
}

CpRun *cp_invent_run(CpResults *results, const char *words)
{
    static guint count;
    CpRun *run = cp_run_new();
    run->id = g_strdup_printf("run%u", ++count);
    run->launch = g_strdup(run->id);
    run->status = CP_STATUS_OK;
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    for (char **word = list; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        if (parts[0])
            set_word(run, parts[0], parts[1]);
    }
    g_ptr_array_add(results->runs, run);
    return run;
}

static double normal(CpRandom *random)
{
    double radius = sqrt(-2 * log(cp_random_unit(random)));
    return radius * cos(2 * M_PI * cp_random_unit(random));
}

void cp_invent_launches(CpResults *results, CpRandom *random, CpInvented invented)
{
    g_autofree char *words =
        g_strconcat("benchmark=allreduce backend=mpi tool=commsperf nodes=1 ranks=2 hosts=n1 ",
                    invented.words, NULL);
    double noise = invented.noise ? invented.noise : 0.01;
    for (int i = 0; i < invented.launches; i++) {
        CpRun *run = cp_invent_run(results, words);
        double level = exp(noise * normal(random));
        level *= cp_random_unit(random) < invented.wild_share ? 3 : 1;
        for (gint64 size = 8; size <= (invented.largest ? invented.largest : MIB); size *= 2) {
            gboolean inside = size >= invented.from && (!invented.to || size <= invented.to);
            CpMeasurement row = cp_measurement_empty();
            row.size_bytes = size;
            row.time_us = (10 + (double)size / 1e4) * level * exp(noise * normal(random));
            row.time_us *= inside && invented.factor ? invented.factor : 1;
            row.time_mean_us =
                row.time_us * (inside && invented.mean_factor ? invented.mean_factor : 1);
            row.wrong = inside ? invented.wrong : 0;
            cp_rows_add(run->rows, &row);
        }
    }
}

const CpFinding *cp_test_finding(const CpOutcome *outcome, const char *kind)
{
    const CpFindings *lists[] = {outcome->findings, outcome->items};
    for (gsize l = 0; l < G_N_ELEMENTS(lists); l++)
        for (guint i = 0; i < lists[l]->len; i++)
            if (g_str_equal(((const CpFinding *)lists[l]->pdata[i])->kind, kind))
                return lists[l]->pdata[i];
    return NULL;
}
