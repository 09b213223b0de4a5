#include "config.h"
#include "recording/profile/names.h"

#ifdef HAVE_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

const char *cp_activity_name(CpActivity activity)
{
    static const char *const names[] = {"computing", "system", "copying", "communication"};
    return names[activity];
}

static gboolean starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return TRUE;
    return FALSE;
}

CpActivity cp_name_activity(const char *function, const char *library)
{
    static const char *const network_libraries[] = {
        "libmpi",  "libopen-pal",      "mca_",       "libpmix",    "libucp",  "libuct",
        "libucc",  "libpsm",           "libfabric",  "libibverbs", "libmlx5", "libefa",
        "libnccl", "libcommsperf-mpi", "libnvshmem", "libgloo",    NULL};
    static const char *const network_in_kernel[] = {"tcp_", "udp_", "inet_", "net_rx_action", NULL};
    static const char *const copiers[] = {"memcpy", "memmove", "mempcpy", NULL};
    if (strcmp(library, CP_KERNEL_LIBRARY) == 0)
        return starts_with_any(function, network_in_kernel) ? CP_ACTIVITY_COMMUNICATING
                                                            : CP_ACTIVITY_SYSTEM;
    if (starts_with_any(library, network_libraries))
        return CP_ACTIVITY_COMMUNICATING;
    return starts_with_any(function + strspn(function, "_"), copiers) ? CP_ACTIVITY_COPYING
                                                                      : CP_ACTIVITY_COMPUTING;
}

CpActivity cp_name_gpu_activity(const char *name, gboolean is_kernel)
{
    if (is_kernel)
        return strstr(name, "nccl") ? CP_ACTIVITY_COMMUNICATING : CP_ACTIVITY_COMPUTING;
    return g_str_has_prefix(name, "copy") ? CP_ACTIVITY_COPYING : CP_ACTIVITY_COMPUTING;
}

char *cp_name_demangle(const char *symbol)
{
#ifdef HAVE_LIBIBERTY
    char *readable = cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    if (readable)
        return readable;
#endif
    return g_strdup(symbol);
}

const char *cp_name_keep(GStringChunk *texts, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char *letter = valid; *letter; letter++)
        if (g_ascii_iscntrl(*letter))
            *letter = ' ';
    return g_string_chunk_insert_const(texts, valid);
}
