#include "config.h"
#include "recording/profile/stacks.h"

#include "core/random.h"

enum {
    MAX_DEPTH = 256,
    MAX_STACKS = 1 << 19,    /* later ones keep only their innermost function */
    MAX_MAPS = 1 << 13,      /* of a process; past either limit, code has no name */
    MAX_LIVE_MAPS = 1 << 21, /* of all processes, since each fork copies its parent's */
    CACHED_ADDRESSES = 1 << 14,
    EXITED_KEPT = 256, /* a process is still sampled while it exits */
};

typedef struct {
    guint64 address, layout;
    const CpFunction *function;
} CachedAddress;

struct CpStacksIndex {
    GHashTable *functions, *stacks; /* sets */
    GHashTable *by_symbol;          /* functions, by the address of their mangled name */
    GStringChunk *texts;
    guint64 last_layout;
    CachedAddress cache[CACHED_ADDRESSES];
};

typedef struct {
    guint64 start, length, offset;
    CpModule *module;
} Map;

typedef struct {
    const char *name;
    const CpStack *root;
    GArray *maps;   /* of Map; a later one hides an earlier one */
    guint64 layout; /* changes with the maps */
    gboolean exited;
} Space;

struct CpUnwinder {
    CpStacks *stacks;
    GHashTable *spaces, *kernel_functions; /* by pid, and by the file's id */
    int exited[EXITED_KEPT];
    guint exits, live_maps;
};

static guint hash_pointers(gconstpointer first, gconstpointer second)
{
    return (guint)cp_random_mix((guintptr)first * 31 + (guintptr)second);
}

static guint hash_function(gconstpointer key)
{
    const CpFunction *function = key;
    return hash_pointers(function->name, function->library);
}

static gboolean is_same_function(gconstpointer left, gconstpointer right)
{
    const CpFunction *a = left, *b = right;
    return a->name == b->name && a->library == b->library;
}

static guint hash_stack(gconstpointer key)
{
    const CpStack *stack = key;
    return hash_pointers(stack->parent, stack->function);
}

static gboolean is_same_stack(gconstpointer left, gconstpointer right)
{
    const CpStack *a = left, *b = right;
    return a->parent == b->parent && a->function == b->function;
}

CpStacks *cp_stacks_new(void)
{
    CpStacks *stacks = g_new0(CpStacks, 1);
    stacks->functions = g_ptr_array_new_with_free_func(g_free);
    stacks->stacks = g_ptr_array_new_with_free_func(g_free);
    stacks->symbols = cp_symbols_new();
    stacks->index = g_new0(struct CpStacksIndex, 1);
    stacks->index->functions = g_hash_table_new(hash_function, is_same_function);
    stacks->index->stacks = g_hash_table_new(hash_stack, is_same_stack);
    stacks->index->by_symbol = g_hash_table_new(NULL, NULL);
    stacks->index->texts = g_string_chunk_new(1 << 14);
    return stacks;
}

void cp_stacks_free(CpStacks *stacks)
{
    g_hash_table_unref(stacks->index->functions);
    g_hash_table_unref(stacks->index->stacks);
    g_hash_table_unref(stacks->index->by_symbol);
    g_string_chunk_free(stacks->index->texts);
    g_free(stacks->index);
    g_ptr_array_unref(stacks->functions);
    g_ptr_array_unref(stacks->stacks);
    cp_symbols_free(stacks->symbols);
    g_free(stacks);
}

static int compare_by_time_taken(gconstpointer left, gconstpointer right)
{
    const CpFunction *a = *(CpFunction *const *)left, *b = *(CpFunction *const *)right;
    return (a->self_ns < b->self_ns) - (a->self_ns > b->self_ns);
}

GPtrArray *cp_stacks_rank_functions(const CpStacks *stacks)
{
    GPtrArray *ranked = g_ptr_array_new();
    g_ptr_array_extend(ranked, stacks->functions, NULL, NULL);
    g_ptr_array_sort(ranked, compare_by_time_taken);
    return ranked;
}

void cp_stack_append_path(const CpStack *stack, GString *text)
{
    if (stack->parent) {
        cp_stack_append_path(stack->parent, text);
        g_string_append_c(text, ';');
    }
    g_string_append(text, stack->function->name);
}

/* A NULL name stands for all of the library's code that has none. */
static const CpFunction *find_function(CpStacks *stacks, const char *name, const char *library)
{
    g_autofree char *unnamed = name ? NULL : g_strdup_printf("[%s]", library);
    CpFunction key = {.index = stacks->functions->len,
                      .name = cp_name_keep(stacks->index->texts, name ? name : unnamed),
                      .library = cp_name_keep(stacks->index->texts, library)};
    CpFunction *function = g_hash_table_lookup(stacks->index->functions, &key);
    if (function || stacks->is_complete)
        return function;
    key.activity = *library ? cp_name_activity(key.name, library) : CP_ACTIVITY_COMPUTING;
    function = g_memdup2(&key, sizeof key);
    g_ptr_array_add(stacks->functions, function);
    g_hash_table_add(stacks->index->functions, function);
    return function;
}

static const CpStack *find_stack(CpStacks *stacks, const CpStack *parent,
                                 const CpFunction *function, gboolean may_add)
{
    if (parent && parent->last_callee && parent->last_callee->function == function)
        return parent->last_callee;
    CpStack key = {.index = stacks->stacks->len, .parent = parent, .function = function};
    CpStack *stack = g_hash_table_lookup(stacks->index->stacks, &key);
    if (!stack && function && may_add && !stacks->is_complete) {
        /* Whatever a network library calls, such as memcpy, is done for the network. */
        key.activity = parent && parent->activity == CP_ACTIVITY_COMMUNICATING ? parent->activity
                                                                               : function->activity;
        stack = g_memdup2(&key, sizeof key);
        g_ptr_array_add(stacks->stacks, stack);
        g_hash_table_add(stacks->index->stacks, stack);
    }
    if (parent)
        ((CpStack *)parent)->last_callee = stack;
    return stack;
}

static void free_space(gpointer data)
{
    Space *space = data;
    g_array_unref(space->maps);
    g_free(space);
}

CpUnwinder *cp_unwinder_new(CpStacks *stacks)
{
    CpUnwinder *unwinder = g_new0(CpUnwinder, 1);
    unwinder->stacks = stacks;
    unwinder->spaces = g_hash_table_new_full(NULL, NULL, NULL, free_space);
    unwinder->kernel_functions = g_hash_table_new(NULL, NULL);
    return unwinder;
}

void cp_unwinder_free(CpUnwinder *unwinder)
{
    g_hash_table_unref(unwinder->spaces);
    g_hash_table_unref(unwinder->kernel_functions);
    g_free(unwinder);
}

static Space *find_space(CpUnwinder *unwinder, int pid)
{
    Space *space = g_hash_table_lookup(unwinder->spaces, GINT_TO_POINTER(pid));
    if (!space) {
        space = g_new0(Space, 1);
        space->name = pid == 0 ? "idle" : "unknown";
        space->maps = g_array_new(FALSE, FALSE, sizeof(Map));
        g_hash_table_insert(unwinder->spaces, GINT_TO_POINTER(pid), space);
    }
    return space;
}

void cp_unwinder_add_map(CpUnwinder *unwinder, const CpRecordMap *map, const char *path)
{
    Space *space = find_space(unwinder, map->pid);
    unwinder->live_maps -= space->maps->len;
    for (guint i = space->maps->len; i-- > 0;) {
        const Map *old = &g_array_index(space->maps, Map, i);
        if (old->start >= map->start && old->start + old->length <= map->start + map->length)
            g_array_remove_index(space->maps, i);
    }
    const Map added = {map->start, map->length, map->offset,
                       cp_symbols_module(unwinder->stacks->symbols, map, path)};
    if (space->maps->len < MAX_MAPS && unwinder->live_maps + space->maps->len < MAX_LIVE_MAPS)
        g_array_append_val(space->maps, added);
    unwinder->live_maps += space->maps->len;
    space->layout = ++unwinder->stacks->index->last_layout;
}

static void clear_maps(CpUnwinder *unwinder, Space *space)
{
    unwinder->live_maps -= space->maps->len;
    g_array_unref(space->maps);
    space->maps = g_array_new(FALSE, FALSE, sizeof(Map));
    space->layout = 0;
}

static void inherit(CpUnwinder *unwinder, Space *space, const Space *parent)
{
    clear_maps(unwinder, space);
    *space = (Space){.name = parent->name, .root = parent->root, .maps = space->maps};
    if (unwinder->live_maps + parent->maps->len > MAX_LIVE_MAPS)
        return;
    g_array_append_vals(space->maps, parent->maps->data, parent->maps->len);
    unwinder->live_maps += space->maps->len;
    space->layout = parent->layout;
}

static void forget_later(CpUnwinder *unwinder, int pid)
{
    int *oldest = &unwinder->exited[unwinder->exits++ % EXITED_KEPT];
    const Space *space = g_hash_table_lookup(unwinder->spaces, GINT_TO_POINTER(*oldest));
    if (space && space->exited) {
        unwinder->live_maps -= space->maps->len;
        g_hash_table_remove(unwinder->spaces, GINT_TO_POINTER(*oldest));
    }
    *oldest = pid;
    find_space(unwinder, pid)->exited = TRUE;
}

void cp_unwinder_add_task(CpUnwinder *unwinder, const CpRecordTask *task, const char *name)
{
    Space *space = find_space(unwinder, task->pid);
    if (task->change == CP_TASK_EXITED) {
        forget_later(unwinder, task->pid);
    } else if (task->change == CP_TASK_FORKED) {
        if (task->parent_pid != task->pid)
            inherit(unwinder, space, find_space(unwinder, task->parent_pid));
    } else if (task->pid == task->tid) {
        space->name = cp_name_keep(unwinder->stacks->index->texts, name);
        space->root = NULL;
        if (task->change == CP_TASK_EXECUTED)
            clear_maps(unwinder, space);
    }
}

void cp_unwinder_add_kernel_symbol(CpUnwinder *unwinder, guint32 id, const char *name)
{
    g_hash_table_insert(unwinder->kernel_functions, GUINT_TO_POINTER(id),
                        (gpointer)find_function(unwinder->stacks, name, CP_KERNEL_LIBRARY));
}

static const CpFunction *name_kernel_frame(CpUnwinder *unwinder, guint64 id)
{
    const CpFunction *function =
        g_hash_table_lookup(unwinder->kernel_functions, GUINT_TO_POINTER((guint32)id));
    return function ? function : find_function(unwinder->stacks, NULL, CP_KERNEL_LIBRARY);
}

static const CpFunction *name_offset(CpStacks *stacks, CpModule *module, guint64 offset)
{
    const char *symbol = cp_module_find(module, offset);
    gpointer key = symbol ? (gpointer)symbol : module;
    const CpFunction *function = g_hash_table_lookup(stacks->index->by_symbol, key);
    if (!function) {
        g_autofree char *name = symbol ? cp_name_demangle(symbol) : NULL;
        function = find_function(stacks, name, cp_module_library(module));
        g_hash_table_insert(stacks->index->by_symbol, key, (gpointer)function);
    }
    return function;
}

/* NULL if there is no code at the address. */
static const CpFunction *name_address(CpStacks *stacks, const Space *space, guint64 address)
{
    CachedAddress *cached =
        &stacks->index->cache[cp_random_mix(address + (space->layout << 48)) % CACHED_ADDRESSES];
    if (cached->address == address && cached->layout == space->layout)
        return cached->function;
    *cached = (CachedAddress){address, space->layout, NULL};
    for (guint i = space->maps->len; i-- > 0 && !cached->function;) {
        const Map *map = &g_array_index(space->maps, Map, i);
        if (address - map->start < map->length)
            cached->function = name_offset(stacks, map->module, address - map->start + map->offset);
    }
    return cached->function;
}

/* Code built without frame pointers leaves rubbish for its callers, so the first address outside
 * any code ends the stack. Returns the depth, which is at least 1. */
static guint name_frames(CpUnwinder *unwinder, const Space *space, const CpRecordSample *sample,
                         const guint64 *frames, const CpFunction **functions)
{
    guint depth = 0;
    for (; depth < MIN(sample->depth, MAX_DEPTH); depth++) {
        /* A return address can lie just past its function. */
        functions[depth] = depth < sample->kernel_depth
                               ? name_kernel_frame(unwinder, frames[depth])
                               : name_address(unwinder->stacks, space,
                                              frames[depth] - (depth > sample->kernel_depth));
        if (!functions[depth])
            break;
    }
    if (depth == 0)
        functions[depth++] = find_function(unwinder->stacks, NULL, "unknown");
    return depth;
}

const CpStack *cp_unwinder_find(CpUnwinder *unwinder, const CpRecordSample *sample,
                                const guint64 *frames)
{
    CpStacks *stacks = unwinder->stacks;
    Space *space = find_space(unwinder, sample->pid);
    if (!space->root)
        space->root = find_stack(stacks, NULL, find_function(stacks, space->name, ""), TRUE);
    if (!space->root)
        return NULL;

    const CpFunction *functions[MAX_DEPTH];
    const CpStack *stack = space->root;
    for (guint depth = name_frames(unwinder, space, sample, frames, functions); depth-- && stack;)
        stack = find_stack(stacks, stack, functions[depth], stacks->stacks->len < MAX_STACKS);
    return stack ? stack : find_stack(stacks, space->root, functions[0], TRUE);
}
