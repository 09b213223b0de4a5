#include "config.h"
#include "parsers/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };

/* Returns why it failed, or NULL. */
static const char *copy_entry(struct archive *archive, const char *target, const char *name)
{
    g_autofree char *path = g_build_filename(target, name, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return g_strerror(errno);
    int result = archive_read_data_into_fd(archive, fd);
    if (close(fd) != 0)
        return g_strerror(errno);
    return result == ARCHIVE_OK ? NULL : "it is damaged, or TMPDIR is full";
}

static const char *copy_entries(struct archive *archive, const char *ending, const char *target)
{
    const char *missing = "there is no such folder";
    struct archive_entry *entry;
    for (int result; (result = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return "the tarball is damaged";
        const char *path = archive_entry_pathname(entry);
        const char *folder = path ? g_strrstr(path, ending) : NULL;
        const char *name = folder ? folder + strlen(ending) : NULL;
        if (!name || strchr(name, '/') || archive_entry_filetype(entry) != AE_IFREG)
            continue;
        const char *problem = copy_entry(archive, target, name);
        if (problem)
            return problem;
        missing = NULL;
    }
    return missing;
}

gboolean cp_unpack_folder(const char *tarball, const char *ending, const char *target,
                          GError **error)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    gboolean is_open = archive_read_open_filename(archive, tarball, BLOCK_BYTES) == ARCHIVE_OK;
    const char *problem = is_open                      ? copy_entries(archive, ending, target)
                          : access(tarball, R_OK) != 0 ? g_strerror(errno)
                                                       : "expected a .tar.gz file";
    archive_read_free(archive);
    if (problem)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s: cannot unpack %s: %s", tarball,
                    ending + 1, problem);
    return !problem;
}
