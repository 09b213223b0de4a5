#include "config.h"
#include "profile/machine.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "profile/pace.h"
#include "profile/source.h"
#include "core/launch/place.h"

static const CpSource *const sources[] = {
    &cp_source_cores,      &cp_source_memory, &cp_source_disks, &cp_source_interfaces,
    &cp_source_infiniband, &cp_source_nvml,   &cp_source_tcp,
};

enum { SOURCES = sizeof sources / sizeof *sources };

struct CpMachine {
    CpSourceContext context;
    int claim;
    struct {
        bool is_open;
        void *state;
        CpPace pace;
    } readers[SOURCES];
};

/* The claim is the name of a socket that nobody connects to. Unlike a lock on a file it belongs
 * to this host alone, and works on every shared file system. */
static bool claim_host(const char *folder, int *claim)
{
    struct stat place = {0};
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    stat(folder, &place);
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "commsperf:%llx:%llx:%.60s",
             (unsigned long long)place.st_dev, (unsigned long long)place.st_ino,
             cp_place_host().text);
    *claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(*claim, (const struct sockaddr *)&name, sizeof name) == 0 || errno != EADDRINUSE)
        return true;
    close(*claim);
    return false;
}

static void read_sources(CpMachine *machine, int64_t due_by_ns, int64_t interval_ns)
{
    for (size_t i = 0; i < SOURCES; i++) {
        CpPace *pace = &machine->readers[i].pace;
        if (!machine->readers[i].is_open || pace->due_ns > due_by_ns)
            continue;
        cp_pace_begin(pace, machine->context.counters);
        sources[i]->read(&machine->context, machine->readers[i].state);
        cp_pace_end(pace, machine->context.counters, interval_ns);
    }
}

CpMachine *cp_machine_claim(const char *folder, const char *root, CpLog *log, CpCounters *counters)
{
    int claim;
    if (!claim_host(folder, &claim))
        return NULL;
    CpMachine *machine = calloc(1, sizeof *machine);
    if (!machine) {
        close(claim);
        return NULL;
    }
    machine->claim = claim;
    machine->context = (CpSourceContext){.log = log, .counters = counters, .root = root};
    cp_log_fact(log, "cores", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    for (size_t i = 0; i < SOURCES; i++)
        machine->readers[i].is_open =
            sources[i]->open(&machine->context, &machine->readers[i].state);
    read_sources(machine, INT64_MAX, 0);
    return machine;
}

void cp_machine_read(CpMachine *machine, int64_t interval_ns)
{
    read_sources(machine, cp_clock_now_ns(), interval_ns);
}

void cp_machine_release(CpMachine *machine)
{
    if (!machine)
        return;
    machine->context.is_last_reading = true;
    read_sources(machine, INT64_MAX, 0);
    close(machine->claim);
    for (size_t i = 0; i < SOURCES; i++)
        if (machine->readers[i].is_open && sources[i]->close)
            sources[i]->close(machine->readers[i].state);
    free(machine->context.text.bytes);
    free(machine);
}
