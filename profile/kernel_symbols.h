/* Names kernel addresses while recording: they change with each boot, and are better kept out of
 * a file that is passed around. */
#pragma once
#include "profile/log.h"

typedef struct CpKernelSymbols CpKernelSymbols;

/* Reads /proc/kallsyms. NULL, after a note, if its addresses are hidden. */
CpKernelSymbols *cp_kernel_symbols_load(CpLog *log);
void cp_kernel_symbols_free(CpKernelSymbols *symbols); /* Accepts NULL. */

/* The id of the function at `address`, whose name is then in the log; 0 if it is unknown.
 * Accepts NULL. */
uint32_t cp_kernel_symbols_find(CpKernelSymbols *symbols, uint64_t address);
