#include "config.h"
#include "profile/counters.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_CHANGES = 4096 };

typedef struct {
    CpHostMetric metric;
    const char *subject;
    uint32_t id; /* 0 until the series is in the log */
    bool was_read;
    int64_t last;
} Series;

struct CpCounters {
    CpLog *log;
    void *series; /* a tsearch tree */
    uint32_t last_id;
    int64_t now_ns;
    CpRecordValues batch;
    CpRecordChange changes[BATCH_CHANGES];
};

CpCounters *cp_counters_new(CpLog *log)
{
    CpCounters *counters = calloc(1, sizeof *counters);
    if (counters)
        counters->log = log;
    return counters;
}

void cp_counters_free(CpCounters *counters)
{
    if (counters)
        tdestroy(counters->series, free);
    free(counters);
}

void cp_counters_begin(CpCounters *counters, int64_t since_ns, int64_t now_ns)
{
    counters->batch = (CpRecordValues){.since_ns = since_ns};
    counters->now_ns = now_ns;
}

void cp_counters_end(CpCounters *counters)
{
    if (counters->batch.count == 0)
        return;
    cp_log_write(counters->log, CP_RECORD_VALUES, counters->now_ns, &counters->batch,
                 sizeof counters->batch, counters->changes,
                 counters->batch.count * sizeof *counters->changes);
    counters->batch.count = 0;
}

static int compare_series(const void *left, const void *right)
{
    const Series *a = left, *b = right;
    return a->metric != b->metric ? (int)a->metric - (int)b->metric
                                  : strcmp(a->subject, b->subject);
}

static Series *find(CpCounters *counters, CpHostMetric metric, const char *subject)
{
    const Series key = {.metric = metric, .subject = subject};
    Series **found = tfind(&key, &counters->series, compare_series);
    return found ? *found : NULL;
}

static Series *find_or_add(CpCounters *counters, CpHostMetric metric, const char *subject)
{
    Series *series = find(counters, metric, subject);
    if (series)
        return series;
    size_t subject_bytes = strlen(subject) + 1;
    series = malloc(sizeof *series + subject_bytes);
    if (!series)
        return NULL;
    *series = (Series){.metric = metric, .subject = memcpy(series + 1, subject, subject_bytes)};
    if (tsearch(series, &counters->series, compare_series))
        return series;
    free(series);
    return NULL;
}

static void write_change(CpCounters *counters, Series *series, int64_t value)
{
    if (series->id == 0) {
        series->id = ++counters->last_id;
        const CpRecordSeries body = {.id = series->id, .metric = series->metric};
        cp_log_write_text(counters->log, CP_RECORD_SERIES, counters->now_ns, &body, sizeof body,
                          series->subject);
    }
    counters->changes[counters->batch.count++] = (CpRecordChange){series->id, value};
    if (counters->batch.count == BATCH_CHANGES)
        cp_counters_end(counters);
}

void cp_counters_read(CpCounters *counters, CpHostMetric metric, const char *subject, int64_t value)
{
    Series *series = find_or_add(counters, metric, subject);
    if (!series)
        return;
    if (cp_host_metric_is_level(metric)) {
        if (!series->was_read || value != series->last)
            write_change(counters, series, value);
    } else if (series->was_read && value > series->last) {
        /* A total that fell was reset, and counts on from its new value. */
        write_change(counters, series, value - series->last);
    }
    series->was_read = true;
    series->last = value;
}

void cp_counters_reach(CpCounters *counters, CpHostMetric metric, const char *subject,
                       int64_t total)
{
    Series *series = find_or_add(counters, metric, subject);
    if (series && total > series->last) {
        write_change(counters, series, total - series->last);
        series->last = total;
    }
}

void cp_counters_add(CpCounters *counters, CpHostMetric metric, const char *subject, int64_t amount)
{
    Series *series = amount > 0 ? find_or_add(counters, metric, subject) : NULL;
    if (series)
        write_change(counters, series, amount);
}

void cp_counters_forget(CpCounters *counters, CpHostMetric metric, const char *subject)
{
    Series *series = find(counters, metric, subject);
    if (series)
        tdelete(series, &counters->series, compare_series);
    free(series);
}
