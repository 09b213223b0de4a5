#include "config.h"
#include "trace/totals.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/collective.h"
#include "core/random.h"
#include "core/launch/place.h"
#include "trace/tracer.h"

enum { MAX_TOTALS = 4096, BUCKETS = 2 * MAX_TOTALS };

static CpTotal totals[MAX_TOTALS];
static uint16_t buckets[BUCKETS]; /* an index plus one */
static int total_count;
static int64_t since_ns;

CpCommId cp_comm_id_format(uint64_t id)
{
    CpCommId formatted;
    snprintf(formatted.text, sizeof formatted.text, "%016" PRIx64, id);
    return formatted;
}

const char *cp_event_kind_name(CpEventKind kind)
{
    static const char *const names[] = {"collective", "p2p", "group", "proxy", "step"};
    return names[kind];
}

static bool keys_equal(const CpTotalKey *a, const CpTotalKey *b)
{
    return a->comm == b->comm && a->rank == b->rank && a->kind == b->kind &&
           a->max_size_bytes == b->max_size_bytes && strcmp(a->name, b->name) == 0;
}

CpTotal *cp_totals_find(const CpTracedComm *comm, CpEventKind kind, const char *name,
                        int64_t size_bytes)
{
    CpTotalKey key = {.comm = comm->id, .rank = comm->rank, .ranks = comm->ranks, .kind = kind};
    memcpy(key.name, name, strnlen(name, sizeof key.name - 1));
    key.max_size_bytes = size_bytes > 0 ? size_bytes : 0;
    if (size_bytes > 1 && size_bytes < INT64_C(1) << 62)
        key.max_size_bytes = INT64_C(2) << (63 - __builtin_clzll((uint64_t)size_bytes - 1));

    uint64_t bucket = cp_random_mix(key.comm + (uint64_t)key.max_size_bytes * 31 + strlen(name));
    for (; buckets[bucket % BUCKETS]; bucket++)
        if (keys_equal(&totals[buckets[bucket % BUCKETS] - 1].key, &key))
            return &totals[buckets[bucket % BUCKETS] - 1];
    if (total_count == MAX_TOTALS)
        return NULL;
    totals[total_count++] = (CpTotal){.key = key};
    buckets[bucket % BUCKETS] = (uint16_t)total_count;
    return &totals[total_count - 1];
}

void cp_totals_clear(void)
{
    memset(buckets, 0, sizeof buckets);
    total_count = 0;
    since_ns = cp_clock_now_ns();
}

/* CP_NO_INTEGER where the number of ranks is needed and unknown. */
static int64_t bus_bytes(const CpTotal *total)
{
    CpCollectiveKind kind = cp_collective_find(total->key.name);
    if (total->key.kind != CP_EVENT_COLLECTIVE || kind == CP_COLLECTIVE_UNKNOWN)
        return total->timed_bytes;
    if (total->key.ranks == 0)
        return CP_NO_INTEGER;
    return (int64_t)((double)total->timed_bytes * cp_collective_bus_factor(kind, total->key.ranks));
}

void cp_totals_summarise(CpOutput *output, int64_t now_ns)
{
    for (const CpTotal *total = totals; total < totals + total_count; total++) {
        if (total->count == 0)
            continue;
        CpJsonl *line = cp_output_reserve(output);
        cp_jsonl_begin(line);
        cp_jsonl_text(line, "type", "summary");
        cp_jsonl_integer(line, "time_ns", now_ns);
        cp_jsonl_integer(line, "since_ns", since_ns);
        cp_jsonl_text(line, "comm", cp_comm_id_format(total->key.comm).text);
        cp_jsonl_integer(line, "rank", total->key.rank);
        cp_jsonl_text(line, "kind", cp_event_kind_name(total->key.kind));
        cp_jsonl_text(line, "name", total->key.name);
        cp_jsonl_integer(line, "max_size_bytes", total->key.max_size_bytes);
        cp_jsonl_integer(line, "count", total->count);
        cp_jsonl_integer(line, "bytes", total->bytes);
        if (total->timed) {
            cp_jsonl_integer(line, "total_ns", total->total_ns);
            cp_jsonl_integer(line, "min_ns", total->min_ns);
            cp_jsonl_integer(line, "max_ns", total->max_ns);
            if (bus_bytes(total) > 0)
                cp_jsonl_real(line, "busbw_gb_s",
                              (double)bus_bytes(total) / (double)total->total_ns);
        }
        cp_jsonl_end(line);
    }
}

static int64_t operations(const CpTotal *total)
{
    return total->count;
}

static int64_t bytes(const CpTotal *total)
{
    return total->bytes;
}

static int64_t nanoseconds(const CpTotal *total)
{
    return total->total_ns;
}

static const struct {
    const char *name, *help;
    int64_t (*value)(const CpTotal *total);
} counters[] = {
    {"operations_total", "Operations recorded.", operations},
    {"bytes_total", "Their sizes, as nccl-tests counts them.", bytes},
    {"bus_bytes_total", "Over the time, this gives the bus bandwidth.", bus_bytes},
    {"seconds_total", "Their time from start to completion.", nanoseconds},
};

/* Whole numbers only, since printf would use the host program's decimal mark. */
static void print_value(FILE *out, const char *name, int64_t value)
{
    if (strstr(name, "seconds"))
        fprintf(out, "} %" PRId64 ".%09" PRId64 "\n", value / 1000000000, value % 1000000000);
    else
        fprintf(out, "} %" PRId64 "\n", value);
}

static void print_heading(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP commsperf_%s %s\n# TYPE commsperf_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

static void print_series(FILE *out, const char *name, const char *backend)
{
    fprintf(out, "commsperf_%s{backend=\"%s\",pid=\"%d\"", name, backend, (int)getpid());
}

static void print_single(FILE *out, const char *name, const char *help, const char *backend,
                         int64_t value)
{
    print_heading(out, name, help);
    print_series(out, name, backend);
    print_value(out, name, value);
}

static void print_metrics(FILE *out, const char *backend, int64_t longest_wait_ns)
{
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        print_heading(out, counters[i].name, counters[i].help);
        for (const CpTotal *total = totals; total < totals + total_count; total++) {
            const CpTotalKey *key = &total->key;
            if (total->count == 0 || counters[i].value(total) == CP_NO_INTEGER)
                continue;
            print_series(out, counters[i].name, backend);
            fprintf(out,
                    ",comm=\"%s\",rank=\"%d\",kind=\"%s\",name=\"%s\",max_size_bytes=\"%" PRId64
                    "\"",
                    cp_comm_id_format(key->comm).text, key->rank, cp_event_kind_name(key->kind),
                    key->name, key->max_size_bytes);
            print_value(out, counters[i].name, counters[i].value(total));
        }
    }
    print_single(out, "dropped_total", "Records lost for want of room or to a failed write.",
                 backend, CP_PEEK(cp_pool.dropped));
    print_single(out, "longest_wait_seconds", "How long the oldest running operation has run.",
                 backend, longest_wait_ns);
}

void cp_totals_export(const char *folder, const char *backend, int64_t longest_wait_ns)
{
    static bool complained;
    char path[PATH_MAX + 320], draft[sizeof path + 8];
    snprintf(path, sizeof path, "%s/commsperf.%s.%d.%s.prom", folder, cp_place_host().text,
             (int)getpid(), backend);
    snprintf(draft, sizeof draft, "%s.part", path);
    cp_place_make_folder(folder);
    FILE *out = fopen(draft, "we");
    if (out) {
        print_metrics(out, backend, longest_wait_ns);
        bool failed = ferror(out);
        if (fclose(out) == 0 && !failed && rename(draft, path) == 0)
            return;
    }
    if (!complained)
        cp_trace_warn("cannot write %s: %s", path, strerror(errno));
    complained = true;
    unlink(draft);
}
