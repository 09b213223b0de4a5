/* Reads the machine's counters. Of the recorders that share a host and a folder, only one does. */
#pragma once
#include "profile/counters.h"

typedef struct CpMachine CpMachine;

/* Takes the first reading. NULL while another recorder of `folder` has this host. */
CpMachine *cp_machine_claim(const char *folder, const char *root, CpLog *log, CpCounters *counters);

/* Reads the sources that are due. */
void cp_machine_read(CpMachine *machine, int64_t interval_ns);

/* Takes the last reading, and leaves the host to the next recorder. Accepts NULL. */
void cp_machine_release(CpMachine *machine);
