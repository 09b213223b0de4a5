/* The tables of a summary, with all their rows, in no particular order. */
#pragma once
#include "analysis/profile/amounts.h"

CpTable *cp_tabulate_commands(const CpProfile *profile);
CpTable *cp_tabulate_processes(const CpProfile *profile);
CpTable *cp_tabulate_cores(const CpProfile *profile);
CpTable *cp_tabulate_functions(const CpProfile *profile);
CpTable *cp_tabulate_memory(const CpProfile *profile);
CpTable *cp_tabulate_command_io(const CpProfile *profile);
CpTable *cp_tabulate_disks(const CpProfile *profile);
CpTable *cp_tabulate_links(const CpProfile *profile);
CpTable *cp_tabulate_traffic(const CpProfile *profile);
CpTable *cp_tabulate_collectives(const CpProfile *profile);
CpTable *cp_tabulate_gpus(const CpProfile *profile);
CpTable *cp_tabulate_kernels(const CpProfile *profile);
CpTable *cp_tabulate_copies(const CpProfile *profile);
