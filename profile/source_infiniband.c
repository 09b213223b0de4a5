/* InfiniBand and RoCE ports, whose RDMA traffic bypasses /proc/net/dev. */
#include "config.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/source.h"

#define PORTS_UNDER "/sys/class/infiniband/"

enum { DATA_UNIT_BYTES = 4 };

typedef struct {
    char text[96];
} PortName;

/* "mlx5_0:1", as NCCL and UCX write it. */
static PortName name_port(const CpSourceContext *context, const char *path)
{
    PortName name;
    const char *device = path + strlen(context->root) + strlen(PORTS_UNDER);
    snprintf(name.text, sizeof name.text, "%.*s:%s", (int)strcspn(device, "/"), device,
             strrchr(device, '/') + 1);
    return name;
}

static void close_ports(void *state)
{
    globfree(state);
    free(state);
}

static bool open_ports(CpSourceContext *context, void **state)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s" PORTS_UNDER "*/ports/*", context->root);
    glob_t *ports = calloc(1, sizeof *ports);
    if (!ports)
        return false;
    if (glob(pattern, 0, NULL, ports) != 0) {
        cp_log_note(context->log, "InfiniBand",
                    "no ports in /sys/class/infiniband; if there are adapters, load their driver");
        close_ports(ports);
        return false;
    }
    for (size_t i = 0; i < ports->gl_pathc; i++) {
        const char *path = ports->gl_pathv[i];
        PortName name = name_port(context, path);
        const char *rate = cp_procfs_read(&context->text, "%s/rate", path);
        if (rate)
            cp_log_fact(context->log, "link", "%s %.0f", name.text, strtod(rate, NULL) * 1000);
        if (!cp_procfs_read(&context->text, "%s/counters/port_xmit_data", path))
            cp_log_note(context->log, "InfiniBand",
                        "%s has no counters/port_xmit_data; see its vendor's tools", name.text);
    }
    *state = ports;
    return true;
}

static void read_ports(CpSourceContext *context, void *state)
{
    static const struct {
        const char *file;
        CpHostMetric metric;
        int unit;
    } files[] = {
        {"port_rcv_data", CP_METRIC_IB_RECEIVED_BYTES, DATA_UNIT_BYTES},
        {"port_xmit_data", CP_METRIC_IB_SENT_BYTES, DATA_UNIT_BYTES},
        {"port_rcv_errors", CP_METRIC_IB_ERRORS, 1},
    };
    const glob_t *ports = state;
    for (size_t i = 0; i < ports->gl_pathc; i++) {
        const char *path = ports->gl_pathv[i];
        for (size_t f = 0; f < sizeof files / sizeof *files; f++) {
            const char *text =
                cp_procfs_read(&context->text, "%s/counters/%s", path, files[f].file);
            if (text && *text >= '0' && *text <= '9')
                cp_counters_read(context->counters, files[f].metric, name_port(context, path).text,
                                 (int64_t)(strtoull(text, NULL, 10) * files[f].unit));
        }
    }
}

const CpSource cp_source_infiniband = {
    .open = open_ports, .read = read_ports, .close = close_ports};
