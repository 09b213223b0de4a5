#include "config.h"
#include "parsers/walk.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_PACKING = 8, TAR_BLOCK = 512 };

typedef struct {
    CpMembers *members;
    const char *path;
    const char *archive; /* around it, or NULL */
    int depth;           /* layers of compression and archives */
    int fd;              /* -1 unless the text is a file as it lies on disk */
    gboolean unpacked;   /* libarchive has had its turn */
} Place;

static void walk(Place place, CpText *text);

static la_ssize_t give_block(G_GNUC_UNUSED struct archive *archive, void *text, const void **block)
{
    gsize length;
    *block = cp_text_peek(text, &length);
    cp_text_skip(text, length);
    return (la_ssize_t)length;
}

static const char *archive_problem(struct archive *archive)
{
    return archive_error_string(archive) ? archive_error_string(archive) : "a damaged archive";
}

static gssize fill_from_entry(gpointer archive, char *bytes, gsize room, GError **error)
{
    la_ssize_t count = archive_read_data(archive, bytes, room);
    if (count >= 0)
        return count;
    gboolean cut = strcasestr(archive_problem(archive), "truncated") != NULL;
    g_set_error_literal(error, G_IO_ERROR, cut ? G_IO_ERROR_PARTIAL_INPUT : G_IO_ERROR_INVALID_DATA,
                        cut ? "the file is cut short" : archive_problem(archive));
    return -1;
}

/* Walks `text`, and answers for how it ends. */
static void walk_to_end(Place place, CpText *text)
{
    guint64 mark = cp_members_mark(place.members);
    walk(place, text);
    /* A checksum comes last, after whatever the reader had use for. */
    for (gsize length = place.depth > 0; length > 0; cp_text_skip(text, length))
        cp_text_peek(text, &length);
    if (g_error_matches(text->error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA))
        cp_members_drop_since(place.members, mark);
    if (text->error)
        cp_members_fail(place.members, place.path, text->error->message);
}

static void walk_entry(Place place, struct archive *archive, struct archive_entry *entry,
                       GString *path)
{
    if (archive_format(archive) == ARCHIVE_FORMAT_RAW) {
        place.unpacked = TRUE;
    } else {
        const char *name = archive_entry_pathname(entry);
        if (archive_entry_filetype(entry) != AE_IFREG)
            return;
        name = name ? name : "(a name in another encoding)";
        while (g_str_has_prefix(name, "./"))
            name += strlen("./");
        g_string_append(g_string_truncate(path, strlen(place.path) + 1), name);
        /* The second is what macOS packs beside each file. */
        if (cp_members_role(place.members, path->str) == CP_ROLE_SKIP ||
            g_str_has_prefix(strrchr(path->str, '/'), "/._"))
            return;
        if (strcmp(name, "xl/workbook.xml") == 0)
            cp_members_fail(place.members, place.path, "is a workbook; save it as CSV");
        place.archive = place.path;
        place.path = path->str;
        if (archive_entry_size(entry) > (la_int64_t)CP_TEXT_LONGEST_STREAM) {
            cp_members_fail(place.members, place.path, "is larger than the limit of 64 GiB");
            return;
        }
    }
    g_autoptr(CpText) text = cp_text_new(fill_from_entry, archive);
    walk_to_end(place, text);
}

static void walk_archive(Place place, CpText *text)
{
    /* libarchive turns names into the locale's encoding, and loses those that do not fit. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    struct archive *archive = archive_read_new();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_format_tar(archive);
    archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    archive_read_support_format_zip_streamable(archive);
    archive_read_support_format_raw(archive);

    g_autoptr(GString) path = g_string_append_c(g_string_new(place.path), '/');
    struct archive_entry *entry;
    int result = archive_read_open(archive, text, NULL, give_block, NULL);
    while (result == ARCHIVE_OK || result == ARCHIVE_WARN) {
        result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_OK || result == ARCHIVE_WARN)
            walk_entry(place, archive, entry, path);
    }
    if (result != ARCHIVE_EOF && !text->error)
        cp_members_fail(place.members, place.path, archive_problem(archive));
    archive_read_free(archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
}

static void walk_converted(Place place, CpText *text, gpointer converter)
{
    g_autoptr(CpText) converted = cp_text_new_converted(text, converter);
    walk_to_end(place, converted);
}

static void walk(Place place, CpText *text)
{
    gsize length;
    const char *head = cp_text_peek(text, &length);
    Place inside = {place.members, place.path, place.archive, place.depth + 1, .fd = -1};
    if (place.depth > DEEPEST_PACKING) {
        cp_members_fail(place.members, place.path, "is packed in more than 8 layers");
    } else if (g_str_has_prefix(head, "\x1f\x8b")) {
        /* Not left to libarchive, which does not check gzip's checksum. */
        walk_converted(inside, text, g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    } else if (g_str_has_prefix(head, "\xff\xfe") || g_str_has_prefix(head, "\xfe\xff")) {
        walk_converted(inside, text, g_charset_converter_new("UTF-8", "UTF-16", NULL));
    } else if (!place.unpacked && !g_utf8_validate_len(head, MIN(length, TAR_BLOCK), NULL)) {
        walk_archive(inside, text);
    } else {
        if (g_str_has_prefix(head, "\xef\xbb\xbf"))
            cp_text_skip(text, strlen("\xef\xbb\xbf"));
        cp_members_add(place.members, place.path, place.archive, text, place.fd);
    }
}

void cp_walk_text(CpMembers *members, const char *name, CpText *text)
{
    walk_to_end((Place){members, name, .fd = -1}, text);
}

static void walk_file(CpMembers *members, const char *path, gboolean regular)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        cp_members_fail(members, path, g_strerror(errno));
        return;
    }
    g_autoptr(CpText) text = cp_text_new_from_fd(fd);
    walk_to_end((Place){members, path, .fd = regular ? fd : -1}, text);
    close(fd);
}

/* Files first, so that a manifest is known before the folders beside it. */
static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    int order = ((*a)->fts_info == FTS_D) - ((*b)->fts_info == FTS_D);
    return order ? order : strcmp((*a)->fts_name, (*b)->fts_name);
}

static void walk_folder(CpMembers *members, const char *path)
{
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!tree) {
        cp_members_fail(members, path, g_strerror(errno));
        return;
    }
    for (FTSENT *entry; (entry = fts_read(tree));) {
        int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            cp_members_fail(members, entry->fts_path, g_strerror(entry->fts_errno));
        else if ((kind == FTS_F || kind == FTS_SLNONE) &&
                 cp_members_role(members, entry->fts_path) != CP_ROLE_SKIP)
            walk_file(members, entry->fts_path, TRUE);
    }
    fts_close(tree);
}

void cp_walk_path(CpMembers *members, const char *path)
{
    struct stat status = {0};
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        walk_folder(members, path);
    else
        walk_file(members, path, S_ISREG(status.st_mode));
}
