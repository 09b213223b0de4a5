/* The functions of the programs and libraries that were sampled. Names come from the file itself
 * if it is still the one that ran, and otherwise from those kept in the recording. */
#pragma once
#include <glib.h>

#include "core/profile_format.h"

#define CP_SYMBOLS_SUFFIX ".symbols"

typedef struct CpSymbols CpSymbols;
typedef struct CpModule CpModule;

CpSymbols *cp_symbols_new(void);
void cp_symbols_free(CpSymbols *symbols);

/* The file behind a mapping. It is not read until a function is looked up in it. */
CpModule *cp_symbols_module(CpSymbols *symbols, const CpRecordMap *map, const char *path);

/* "libc.so.6" */
const char *cp_module_library(const CpModule *module);

/* The mangled name of the function at that offset in the file, or NULL. */
const char *cp_module_find(CpModule *module, guint64 offset);

/* The paths that were looked into in vain, sorted. The caller unrefs the array. */
GPtrArray *cp_symbols_missing(const CpSymbols *symbols);

/* The functions that were found, as a text for cp_symbols_restore. The caller frees it. */
char *cp_symbols_describe(const CpSymbols *symbols);

/* Call it before any lookup. Overwrites `text`. */
void cp_symbols_restore(CpSymbols *symbols, char *text);
