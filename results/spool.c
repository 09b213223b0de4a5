#include "config.h"
#include "results/spool.h"

#include <errno.h>
#include <unistd.h>

#include "core/error.h"

enum { HELD_BYTES = 256 << 10 };

struct CpSpool {
    int fd;
    guint64 spilled_bytes;
    GByteArray *newest;
};

CpSpool *cp_spool_new(void)
{
    CpSpool *spool = g_new(CpSpool, 1);
    *spool = (CpSpool){.fd = -1, .newest = g_byte_array_new()};
    return spool;
}

void cp_spool_free(CpSpool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    g_byte_array_unref(spool->newest);
    g_free(spool);
}

static G_NORETURN void give_up(const char *cause, const char *remedy)
{
    g_printerr("commsperf: cannot keep records in %s: %s; %s\n", g_get_tmp_dir(), cause, remedy);
    exit(CP_EXIT_FAILURE);
}

static G_NORETURN void die(const char *cause)
{
    give_up(cause, "set TMPDIR to a folder with room");
}

static void write_at(CpSpool *spool, guint64 offset, const void *bytes, gsize count)
{
    if (spool->fd < 0) {
        g_autofree char *path = NULL;
        GError *error = NULL;
        spool->fd = g_file_open_tmp("commsperf-XXXXXX", &path, &error);
        if (spool->fd < 0)
            die(error->message);
        unlink(path);
    }
    errno = ENOSPC; /* a short write sets none */
    if (pwrite(spool->fd, bytes, count, (off_t)offset) != (gssize)count)
        die(g_strerror(errno));
}

guint64 cp_spool_size(const CpSpool *spool)
{
    return spool->spilled_bytes + spool->newest->len;
}

static void spill(CpSpool *spool)
{
    write_at(spool, spool->spilled_bytes, spool->newest->data, spool->newest->len);
    spool->spilled_bytes += spool->newest->len;
    g_byte_array_set_size(spool->newest, 0);
}

guint64 cp_spool_append(CpSpool *spool, const void *bytes, gsize count)
{
    guint64 offset = cp_spool_size(spool);
    g_byte_array_append(spool->newest, bytes, (guint)count);
    if (spool->newest->len >= HELD_BYTES)
        spill(spool);
    return offset;
}

void cp_spool_read(const CpSpool *spool, guint64 offset, void *bytes, gsize count)
{
    if (count == 0)
        return;
    if (offset >= spool->spilled_bytes)
        memcpy(bytes, spool->newest->data + (offset - spool->spilled_bytes), count);
    else if (pread(spool->fd, bytes, count, (off_t)offset) != (gssize)count)
        die(g_strerror(errno));
}

void cp_spool_overwrite(CpSpool *spool, guint64 offset, const void *bytes, gsize count)
{
    if (offset >= spool->spilled_bytes)
        memcpy(spool->newest->data + (offset - spool->spilled_bytes), bytes, count);
    else
        write_at(spool, offset, bytes, count);
}

GBytes *cp_spool_map(CpSpool *spool)
{
    if (spool->fd < 0)
        return g_bytes_new(spool->newest->data, spool->newest->len);
    spill(spool);
    GError *error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(spool->fd, FALSE, &error);
    if (!file)
        give_up(error->message, "the input needs its size in address space, so raise ulimit -v");
    return g_mapped_file_get_bytes(file);
}
