#include "config.h"
#include "results/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

struct CpOutfile {
    FILE *stream;
    char *path;
    char *draft_path; /* NULL when writing directly, and once committed */
};

static gboolean fail(const CpOutfile *file, GError **error)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write %s: %s",
                file->path, g_strerror(errno));
    return FALSE;
}

static GHashTable *guarded; /* of identities */

char *cp_file_identity(const char *path)
{
    struct stat file;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0)
        return NULL;
    return g_strdup_printf("%ju %ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
}

void cp_outfile_guard(const char *path, gboolean on)
{
    if (!guarded)
        guarded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *identity = cp_file_identity(path);
    if (identity && on)
        g_hash_table_add(guarded, g_steal_pointer(&identity));
    else if (identity)
        g_hash_table_remove(guarded, identity);
}

/* A forgotten name before *.tar.gz makes the first tarball the output. */
static gboolean may_replace(const char *path, GError **error)
{
    g_autofree char *identity =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? cp_file_identity(path) : NULL;
    gboolean is_input = identity && guarded && g_hash_table_contains(guarded, identity);
    if (!is_input && !(identity && g_str_has_suffix(path, ".tar.gz")))
        return TRUE;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                "%s is kept as it was, since it is %s; name another output", path,
                is_input ? "an input" : "a tarball");
    return FALSE;
}

/* `old` describes the file to be replaced, if there is one. */
static int open_draft(CpOutfile *file, const struct stat *old)
{
    char *target = realpath(file->path, NULL); /* replace a link's target, not the link */
    if (target) {
        g_free(file->path);
        file->path = target;
    }
    file->draft_path = g_strconcat(file->path, ".part-XXXXXX", NULL);
    return g_mkstemp_full(file->draft_path, O_WRONLY | O_CLOEXEC,
                          old ? (int)(old->st_mode & 0777) : 0666);
}

CpOutfile *cp_outfile_open(const char *path, GError **error)
{
    if (!may_replace(path, error))
        return NULL;
    g_autoptr(CpOutfile) file = g_new0(CpOutfile, 1);
    gboolean is_stdout = strcmp(path, "-") == 0;
    file->path = g_strdup(is_stdout ? "to stdout" : path);

    struct stat old;
    gboolean exists = stat(path, &old) == 0;
    int fd = is_stdout                         ? dup(STDOUT_FILENO)
             : exists && !S_ISREG(old.st_mode) ? open(path, O_WRONLY | O_CLOEXEC)
                                               : open_draft(file, exists ? &old : NULL);
    file->stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!file->stream) {
        fail(file, error);
        return NULL;
    }
    return g_steal_pointer(&file);
}

FILE *cp_outfile_stream(CpOutfile *file)
{
    return file->stream;
}

gboolean cp_outfile_commit(CpOutfile *file, GError **error)
{
    gboolean written = !ferror(file->stream);
    if (fclose(g_steal_pointer(&file->stream)) != 0 || !written)
        return fail(file, error);
    if (file->draft_path && rename(file->draft_path, file->path) != 0)
        return fail(file, error);
    g_clear_pointer(&file->draft_path, g_free);
    return TRUE;
}

void cp_outfile_free(CpOutfile *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->draft_path)
        unlink(file->draft_path);
    g_free(file->draft_path);
    g_free(file->path);
    g_free(file);
}
