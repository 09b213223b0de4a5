/* Call stacks by name, as one tree whose roots are the processes' names. */
#pragma once
#include "recording/profile/names.h"
#include "recording/profile/symbols.h"

typedef struct {
    guint index;
    const char *name;    /* demangled; "[libc.so.6]" for code without a symbol */
    const char *library; /* "" for a process's name */
    CpActivity activity;
    double self_ns;
} CpFunction;

typedef struct CpStack CpStack;
struct CpStack {
    guint index; /* greater than its parent's */
    CpActivity activity;
    const CpStack *parent; /* NULL for a root */
    const CpFunction *function;
    CpStack *last_callee;
};

typedef struct {
    GPtrArray *functions, *stacks;
    CpSymbols *symbols;
    gboolean is_complete; /* once set, nothing is added: what is unknown gives NULL */
    struct CpStacksIndex *index;
} CpStacks;

CpStacks *cp_stacks_new(void);
void cp_stacks_free(CpStacks *stacks);

/* All functions, the busiest first. The caller unrefs the array. */
GPtrArray *cp_stacks_rank_functions(const CpStacks *stacks);

/* "python;main;step;memcpy" */
void cp_stack_append_path(const CpStack *stack, GString *text);

/* Follows the names and code of the processes through one file, to name its samples. */
typedef struct CpUnwinder CpUnwinder;

CpUnwinder *cp_unwinder_new(CpStacks *stacks);
void cp_unwinder_free(CpUnwinder *unwinder);
void cp_unwinder_add_map(CpUnwinder *unwinder, const CpRecordMap *map, const char *path);
void cp_unwinder_add_task(CpUnwinder *unwinder, const CpRecordTask *task, const char *name);
void cp_unwinder_add_kernel_symbol(CpUnwinder *unwinder, guint32 id, const char *name);
const CpStack *cp_unwinder_find(CpUnwinder *unwinder, const CpRecordSample *sample,
                                const guint64 *frames);
