#include "config.h"
#include "recording/profile/symbols.h"

#include <sys/stat.h>
#ifdef HAVE_LIBDW
#include <elfutils/libdwfl.h>
#endif

typedef struct {
    guint64 offset, bytes;
    const char *name;
    gboolean was_found;
} Symbol;

struct CpModule {
    const char *key, *path;
    CpRecordMap identity;
    GStringChunk *texts;
    GArray *symbols; /* of Symbol; sorted once `was_read` */
    gboolean was_read, is_missing;
};

struct CpSymbols {
    GHashTable *modules; /* by key */
    GStringChunk *texts;
};

static void free_module(gpointer data)
{
    CpModule *module = data;
    g_array_unref(module->symbols);
    g_free(module);
}

CpSymbols *cp_symbols_new(void)
{
    CpSymbols *symbols = g_new(CpSymbols, 1);
    symbols->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_module);
    symbols->texts = g_string_chunk_new(1 << 16);
    return symbols;
}

void cp_symbols_free(CpSymbols *symbols)
{
    g_hash_table_unref(symbols->modules);
    g_string_chunk_free(symbols->texts);
    g_free(symbols);
}

static CpModule *find_module(CpSymbols *symbols, const char *key)
{
    CpModule *module = g_hash_table_lookup(symbols->modules, key);
    if (module)
        return module;
    module = g_new0(CpModule, 1);
    module->key = g_string_chunk_insert(symbols->texts, key);
    module->texts = symbols->texts;
    module->symbols = g_array_new(FALSE, FALSE, sizeof(Symbol));
    g_hash_table_insert(symbols->modules, (gpointer)module->key, module);
    return module;
}

CpModule *cp_symbols_module(CpSymbols *symbols, const CpRecordMap *map, const char *path)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = 0; i < MIN(map->build_id_bytes, CP_BUILD_ID_BYTES); i++)
        g_string_append_printf(key, "%02x", map->build_id[i]);
    if (key->len == 0)
        g_string_printf(key, "%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, map->file_bytes,
                        map->file_mtime_s);
    g_string_append_printf(key, " %s", path);
    CpModule *module = find_module(symbols, g_strdelimit(key->str, "\n", ' '));
    if (!module->path) {
        module->path = g_string_chunk_insert(symbols->texts, path);
        module->identity = *map;
    }
    return module;
}

static gboolean is_file(const char *path)
{
    return path[0] == '/' && path[1] != '/';
}

const char *cp_module_library(const CpModule *module)
{
    if (is_file(module->path))
        return strrchr(module->path, '/') + 1;
    return strcmp(module->path, "[vdso]") == 0 ? "vdso" : "generated code";
}

static void add_symbol(CpModule *module, guint64 offset, guint64 bytes, const char *name)
{
    Symbol symbol = {.offset = offset, .bytes = bytes};
    symbol.name = g_string_chunk_insert_len(module->texts, name, (gssize)strcspn(name, "@"));
    g_array_append_val(module->symbols, symbol);
}

#ifdef HAVE_LIBDW
static gboolean is_same_file(const CpModule *module, Dwfl_Module *file, const struct stat *status)
{
    const CpRecordMap *ran = &module->identity;
    if (ran->build_id_bytes == 0)
        return ran->file_bytes == status->st_size && ran->file_mtime_s == status->st_mtime;
    const unsigned char *id;
    GElf_Addr place;
    int id_bytes = dwfl_module_build_id(file, &id, &place);
    return id_bytes > 0 && id_bytes <= CP_BUILD_ID_BYTES &&
           (guint)id_bytes == ran->build_id_bytes &&
           memcmp(id, ran->build_id, (gsize)id_bytes) == 0;
}

static void add_segment(CpModule *module, Dwfl_Module *file, const GElf_Phdr *segment,
                        GElf_Addr bias)
{
    for (int i = 1, count = dwfl_module_getsymtab(file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0)
            continue;
        guint64 within = address - bias - segment->p_vaddr;
        if (within < segment->p_filesz)
            add_symbol(module, segment->p_offset + within, symbol.st_size, name);
    }
}

static gboolean read_file(CpModule *module)
{
    /* By build id only: the standard search would also ask debuginfod servers. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    struct stat status;
    if (stat(module->path, &status) != 0 || !S_ISREG(status.st_mode))
        return FALSE;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *file = dwfl_report_elf(session, "", module->path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    GElf_Addr bias;
    Elf *elf = file ? dwfl_module_getelf(file, &bias) : NULL;
    gboolean is_same = elf && is_same_file(module, file, &status);
    GElf_Phdr segment;
    for (int i = 0; is_same && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            add_segment(module, file, &segment, bias);
    dwfl_end(session);
    return is_same;
}
#else
static gboolean read_file(CpModule *module G_GNUC_UNUSED)
{
    return FALSE;
}
#endif

/* Of several names for one address, the plainest comes last, where a search finds it. */
static int compare_symbols(gconstpointer left, gconstpointer right)
{
    const Symbol *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return underscores ? underscores : strcmp(b->name, a->name);
}

const char *cp_module_find(CpModule *module, guint64 offset)
{
    if (!module->was_read) {
        module->was_read = TRUE;
        module->is_missing =
            is_file(module->path) && !read_file(module) && module->symbols->len == 0;
        g_array_sort(module->symbols, compare_symbols);
    }
    guint after = 0;
    for (guint high = module->symbols->len; after < high;) {
        guint middle = (after + high) / 2;
        if (g_array_index(module->symbols, Symbol, middle).offset <= offset)
            after = middle + 1;
        else
            high = middle;
    }
    Symbol *symbol = after ? &g_array_index(module->symbols, Symbol, after - 1) : NULL;
    if (!symbol || offset - symbol->offset >= symbol->bytes)
        return NULL;
    symbol->was_found = TRUE;
    return symbol->name;
}

static int compare_paths(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *cp_symbols_missing(const CpSymbols *symbols)
{
    GPtrArray *paths = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, symbols->modules);
    for (CpModule *module; g_hash_table_iter_next(&each, NULL, (gpointer *)&module);)
        if (module->is_missing)
            g_ptr_array_add(paths, (gpointer)module->path);
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

/* A line "# KEY" for each file, then "OFFSET BYTES NAME" in hexadecimal for its functions. The
 * first of those is empty, and says that the file was read even if it has no symbols. */
char *cp_symbols_describe(const CpSymbols *symbols)
{
    GString *text = g_string_new(NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, symbols->modules);
    for (CpModule *module; g_hash_table_iter_next(&each, NULL, (gpointer *)&module);) {
        if (!module->was_read || module->is_missing)
            continue;
        g_string_append_printf(text, "# %s\n0 0 -\n", module->key);
        for (guint i = 0; i < module->symbols->len; i++) {
            const Symbol *symbol = &g_array_index(module->symbols, Symbol, i);
            if (symbol->was_found)
                g_string_append_printf(text, "%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x %s\n",
                                       symbol->offset, symbol->bytes, symbol->name);
        }
    }
    return g_string_free(text, FALSE);
}

void cp_symbols_restore(CpSymbols *symbols, char *text)
{
    CpModule *module = NULL;
    for (char *line; (line = strsep(&text, "\r\n"));) {
        if (g_str_has_prefix(line, "# ")) {
            module = find_module(symbols, line + 2);
            continue;
        }
        guint64 offset = g_ascii_strtoull(line, &line, 16);
        guint64 bytes = g_ascii_strtoull(line, &line, 16);
        if (module && *line == ' ')
            add_symbol(module, offset, bytes, line + 1);
    }
}
