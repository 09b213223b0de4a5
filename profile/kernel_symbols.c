#include "config.h"
#include "profile/kernel_symbols.h"

#include <stdlib.h>
#include <string.h>

#include "profile/procfs.h"

/* Code further than this from a symbol, such as a module loaded since, is not that function. */
enum { MAX_FUNCTION_BYTES = 1 << 16 };

typedef struct {
    uint64_t address;
    uint32_t name_offset;
    bool logged;
} Symbol;

struct CpKernelSymbols {
    CpLog *log;
    CpProcText text;
    Symbol *sorted;
    size_t count;
};

static int compare_symbols(const void *left, const void *right)
{
    const Symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* Lines read "ffffffff81000000 T name", with a tab and "[module]" after some. */
static void parse(CpKernelSymbols *symbols, char *rest)
{
    const size_t shortest_line = strlen("00000000 t x\n");
    bool in_order = true;
    symbols->sorted = calloc(symbols->text.length / shortest_line + 1, sizeof *symbols->sorted);
    for (char *line; symbols->sorted && (line = strsep(&rest, "\n"));) {
        uint64_t address = strtoull(line, &line, 16);
        if (address == 0 || line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) || !line[2])
            continue;
        line[strcspn(line, "\t")] = '\0';
        in_order &= symbols->count == 0 || symbols->sorted[symbols->count - 1].address <= address;
        symbols->sorted[symbols->count++] =
            (Symbol){.address = address, .name_offset = (uint32_t)(line + 3 - symbols->text.bytes)};
    }
    if (!in_order)
        qsort(symbols->sorted, symbols->count, sizeof *symbols->sorted, compare_symbols);
}

CpKernelSymbols *cp_kernel_symbols_load(CpLog *log)
{
    CpKernelSymbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols)
        return NULL;
    symbols->log = log;
    parse(symbols, cp_procfs_read(&symbols->text, "/proc/kallsyms"));
    if (symbols->count > 0)
        return symbols;
    cp_log_note(log, "kernel symbols",
                "/proc/kallsyms hides its addresses; for names, set kernel.kptr_restrict=0");
    cp_kernel_symbols_free(symbols);
    return NULL;
}

void cp_kernel_symbols_free(CpKernelSymbols *symbols)
{
    if (!symbols)
        return;
    free(symbols->text.bytes);
    free(symbols->sorted);
    free(symbols);
}

uint32_t cp_kernel_symbols_find(CpKernelSymbols *symbols, uint64_t address)
{
    size_t after = 0;
    for (size_t high = symbols ? symbols->count : 0; after < high;) {
        size_t middle = (after + high) / 2;
        if (symbols->sorted[middle].address <= address)
            after = middle + 1;
        else
            high = middle;
    }
    if (after == 0 || address - symbols->sorted[after - 1].address > MAX_FUNCTION_BYTES)
        return 0;
    Symbol *symbol = &symbols->sorted[after - 1];
    const CpRecordName name = {.id = (uint32_t)after};
    if (!symbol->logged)
        cp_log_write_text(symbols->log, CP_RECORD_KERNEL_SYMBOL, 0, &name, sizeof name,
                          symbols->text.bytes + symbol->name_offset);
    symbol->logged = true;
    return name.id;
}
