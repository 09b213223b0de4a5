#include "config.h"
#include "trace/settings.h"

#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/bytes.h"
#include "core/launch/place.h"

#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)

void cp_trace_warn(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "commsperf: %s\n", message);
}

static const char *read_text(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void refuse(const char *name, const char *expected)
{
    /* Every rank has the same environment, so one of them speaks for all. */
    if (cp_place_rank() <= 0)
        cp_trace_warn("ignoring %s='%s'; expected %s", name, getenv(name), expected);
}

static bool read_switch(const char *name, bool otherwise)
{
    static const char *const words[] = {"false", "true", "no", "yes", "n", "y", "0", "1"};
    const char *value = read_text(name);
    if (!value)
        return otherwise;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(value, words[i]) == 0)
            return i % 2;
    refuse(name, "true or false");
    return otherwise;
}

static int64_t read_count(const char *name, int64_t min, int64_t max, int64_t otherwise)
{
    const char *value = read_text(name);
    int64_t count;
    if (!value)
        return otherwise;
    if (cp_bytes_parse(value, &count) && count >= min && count <= max)
        return count;
    char expected[64];
    snprintf(expected, sizeof expected, "a number from %lld to %lld", (long long)min,
             (long long)max);
    refuse(name, expected);
    return otherwise;
}

static double read_rate(const char *name)
{
    const char *value = read_text(name);
    if (!value)
        return 1;
    char *end;
    double rate = strtod(value, &end);
    if (!*end && rate >= 0 && rate <= 1)
        return rate;
    refuse(name, "a fraction from 0 to 1");
    return 1;
}

/* "90s" or "1m30s". Negative for anything else. */
static double parse_duration_ns(const char *text)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6},    {"s", 1e9},
                 {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {NULL, 0}};
    double total = 0;
    while (isdigit((unsigned char)*text)) {
        char *end;
        double count = strtod(text, &end);
        size_t i = 0;
        while (units[i].name && strncmp(end, units[i].name, strlen(units[i].name)) != 0)
            i++;
        if (!units[i].name)
            return -1;
        total += count * units[i].ns;
        text = end + strlen(units[i].name);
    }
    return *text ? -1 : total;
}

static int64_t read_duration_ns(const char *name, int64_t otherwise)
{
    const char *value = read_text(name);
    if (!value)
        return otherwise;
    double ns = parse_duration_ns(value);
    if (ns >= 0 && ns < 1e18)
        return (int64_t)ns;
    refuse(name, "a duration such as 500ms or 1m30s");
    return otherwise;
}

static CpTraceSettings read_all(void)
{
    return (CpTraceSettings){
        .folder = read_text(CP_TRACE_FOLDER_VARIABLE),
        .latency_file = read_text("NCCL_PROFILER_LATENCY_FILE"),
        .summary_file = read_text("NCCL_PROFILER_SUMMARY_FILE"),
        .prometheus_folder = read_text("COMMSPERF_TRACE_PROMETHEUS_DIR"),
        .file_bytes = read_count("COMMSPERF_TRACE_FILE_SIZE", 4096, INT64_C(1) << 50, 256 << 20),
        .files = read_count("COMMSPERF_TRACE_FILES", 2, 1000, 4),
        .heartbeat_ns = read_duration_ns("COMMSPERF_TRACE_HEARTBEAT", 250 * MILLISECOND_NS),
        .summary_ns = read_duration_ns("NCCL_PROFILER_SUMMARY_INTERVAL", 60 * SECOND_NS),
        .completion_delay_ns =
            read_duration_ns("NCCL_PROFILER_NCCLOP_COMPLETION_DELAY", 2 * SECOND_NS),
        .timeout_ns = read_duration_ns("NCCL_PROFILER_NCCLOP_TIMEOUT", 10 * SECOND_NS),
        .capacity = read_count("NCCL_PROFILER_MAX_TRACKED_NCCLOP", 16, 1 << 22, 1 << 16),
        .small_bytes = read_count("NCCL_PROFILER_SMALL_MSG_THRESHOLD", 0, INT64_C(1) << 50, -1),
        .collective_rate = read_rate("NCCL_PROFILER_COLL_SAMPLE_RATE"),
        .p2p_rate = read_rate("NCCL_PROFILER_P2P_SAMPLE_RATE"),
        .receive_rate = read_rate("NCCL_PROFILER_P2P_RECV_SAMPLE_RATE"),
        .track_operations = read_switch("NCCL_PROFILER_TRACK_NCCLOP", true),
        .track_groups = read_switch("NCCL_PROFILER_TRACK_GROUP", false),
        .track_proxies = read_switch("NCCL_PROFILER_TRACK_PROXYOP", false),
        .track_foreign_proxies = read_switch("NCCL_PROFILER_TRACK_INTERPROCESS_PROXYOP", false),
        .track_steps = read_switch("NCCL_PROFILER_TRACK_STEPS", false),
        .track_receive_steps = read_switch("NCCL_PROFILER_TRACK_RECV_STEPS", false),
        .track_fifo_wait = read_switch("NCCL_PROFILER_TRACK_STEP_FIFO_WAIT", true),
        .aggregate_steps = read_switch("NCCL_PROFILER_AGGREGATE_STEPS", false),
        .skip_small_collectives = read_switch("NCCL_PROFILER_SKIP_SMALL_COLLECTIVE", true),
        .skip_small_steps = read_switch("NCCL_PROFILER_SKIP_SMALL_COLLECTIVE_STEPS", true),
        .skip_nvls_steps = read_switch("NCCL_PROFILER_SKIP_NVLS", true),
    };
}

CpTraceSettings cp_trace_settings_read(void)
{
    /* The host program may have chosen a locale with another decimal mark. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), hosts = uselocale(plain);
    CpTraceSettings settings = read_all();
    uselocale(hosts);
    if (plain)
        freelocale(plain);
    return settings;
}
