#include "config.h"
#include "cli/like.h"

#include <archive.h>
#include <archive_entry.h>

enum { BLOCK_BYTES = 1 << 16, MAX_MEMBER_BYTES = (8 << 20) + 1 };

static CpYaml *read_member(struct archive *archive, const char *path, const char *name,
                           GError **error)
{
    g_autofree char *text = g_malloc(MAX_MEMBER_BYTES),
                    *origin = g_strconcat(path, ":", name, NULL);
    la_ssize_t length = archive_read_data(archive, text, MAX_MEMBER_BYTES);
    if (length >= 0)
        return cp_yaml_parse(text, (gsize)length, origin, error);
    cp_yaml_fail(&(CpYaml){.file = origin}, error, "%s", archive_error_string(archive));
    return NULL;
}

static gboolean read_members(struct archive *archive, const char *path, CpYaml **config,
                             CpYaml **manifest, GError **error)
{
    const CpYaml where = {.file = path};
    int status = archive_read_open_filename(archive, path, BLOCK_BYTES);
    struct archive_entry *entry;
    while (status >= ARCHIVE_WARN && !(*config && *manifest)) {
        status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return cp_yaml_fail(
                &where, error,
                "no config.yaml and manifest.json; --like takes the results of a commsperf job");
        const char *member = status >= ARCHIVE_WARN ? archive_entry_pathname(entry) : NULL;
        member = member && g_str_has_prefix(member, "./") ? member + 2 : member;
        const char *name = member ? strchr(member, '/') : NULL;
        gboolean is_config = g_strcmp0(name, "/config.yaml") == 0;
        if (!is_config && g_strcmp0(name, "/manifest.json") != 0)
            continue;
        CpYaml **wanted = is_config ? config : manifest;
        if (!*wanted && !(*wanted = read_member(archive, path, name + 1, error)))
            return FALSE;
    }
    return status >= ARCHIVE_WARN ||
           cp_yaml_fail(&where, error, "%s",
                        g_file_test(path, G_FILE_TEST_EXISTS) ? archive_error_string(archive)
                                                              : "no such file");
}

gboolean cp_like_read(const char *path, CpYaml **config, CpYaml **manifest, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autofree char *config_path = g_build_filename(path, "config.yaml", NULL);
        g_autofree char *manifest_path = g_build_filename(path, "manifest.json", NULL);
        *config = cp_yaml_load(config_path, error);
        *manifest = *config ? cp_yaml_load(manifest_path, error) : NULL;
        return *manifest != NULL;
    }
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    gboolean found = read_members(archive, path, config, manifest, error);
    archive_read_free(archive);
    return found;
}
