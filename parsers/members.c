#include "config.h"
#include "parsers/members.h"

#include "results/set.h"
#include "results/spool.h"

enum { LARGEST_HELD = 64 << 20 };

extern const CpLayout cp_layout_job, cp_layout_nvcomms;
static const CpLayout *const layouts[] = {&cp_layout_job, &cp_layout_nvcomms, NULL};

struct CpMembers {
    GPtrArray *all;
    GTree *by_path;
    GStringChunk *archives;
    CpBacklog *backlog;
    CpSpool *held;
    guint64 next_number;
    guint64 foreign_count; /* files without results, which are not kept */
    char *first_foreign;
};

static void free_member(gpointer data)
{
    CpMember *member = data;
    g_clear_pointer(&member->reading.messages, g_ptr_array_unref);
    g_clear_pointer(&member->content, g_bytes_unref);
    g_free(member->path);
    g_free(member);
}

CpMembers *cp_members_new(void)
{
    CpMembers *members = g_new(CpMembers, 1);
    *members = (CpMembers){.all = g_ptr_array_new_with_free_func(free_member),
                           .by_path = g_tree_new((GCompareFunc)strcmp),
                           .archives = g_string_chunk_new(256),
                           .backlog = cp_backlog_new(),
                           .held = cp_spool_new()};
    return members;
}

void cp_members_free(CpMembers *members)
{
    g_tree_unref(members->by_path);
    g_ptr_array_unref(members->all);
    g_string_chunk_free(members->archives);
    cp_backlog_free(members->backlog);
    cp_spool_free(members->held);
    g_free(members->first_foreign);
    g_free(members);
}

CpRole cp_members_role(const CpMembers *members, const char *path)
{
    CpRole role = CP_ROLE_READ;
    for (const CpLayout *const *layout = layouts; *layout && role == CP_ROLE_READ; layout++)
        role = (*layout)->role(members, path);
    return role;
}

static CpMember *add_member(CpMembers *members, const char *path)
{
    CpMember *member = g_new0(CpMember, 1);
    member->path = g_strdup(path);
    member->reading = (CpReading){
        .path = member->path, .backlog = members->backlog, .number = members->next_number++};
    g_ptr_array_add(members->all, member);
    return member;
}

void cp_members_fail(CpMembers *members, const char *path, const char *cause)
{
    cp_reading_fail(&add_member(members, path)->reading, 0, "%s", cause);
}

guint64 cp_members_mark(const CpMembers *members)
{
    return members->all->len;
}

void cp_members_drop_since(CpMembers *members, guint64 mark)
{
    for (guint i = (guint)mark; i < members->all->len; i++)
        g_tree_remove(members->by_path, ((CpMember *)members->all->pdata[i])->path);
    g_ptr_array_set_size(members->all, (gint)mark);
}

static void begin_reading(CpMember *member)
{
    member->from = cp_backlog_mark(member->reading.backlog);
}

static void end_reading(CpMember *member)
{
    cp_reading_finish(&member->reading);
    member->to = cp_backlog_mark(member->reading.backlog);
}

static GBytes *map_or_copy(CpText *text, int fd)
{
    g_autoptr(GMappedFile) file = fd >= 0 ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
    if (file)
        return g_mapped_file_get_bytes(file);
    g_autoptr(CpSpool) copy = cp_spool_new();
    gsize length;
    for (const char *bytes; (bytes = cp_text_peek(text, &length), length);) {
        cp_spool_append(copy, bytes, length);
        cp_text_skip(text, length);
    }
    return cp_spool_map(copy);
}

static void read_member(CpMember *member, CpText *text, int fd)
{
    gsize length;
    const char *head = cp_text_peek(text, &length);
    if (length == 0)
        return;
    const CpFormat *format = cp_formats_find(head, length);
    if (format->read_folder) {
        member->content = map_or_copy(text, fd);
        member->folder_format = format;
        return;
    }
    begin_reading(member);
    format->read(text, &member->reading);
    end_reading(member);
}

static void hold_member(CpMembers *members, CpMember *member, CpText *text)
{
    g_autoptr(GBytes) bytes = cp_text_rest(text, LARGEST_HELD);
    if (!bytes)
        return;
    member->held = TRUE;
    member->held_bytes = g_bytes_get_size(bytes);
    member->held_offset =
        cp_spool_append(members->held, g_bytes_get_data(bytes, NULL), member->held_bytes);
}

static gboolean is_foreign(const CpMember *member)
{
    return member->from == member->to && !member->reading.messages && !member->held &&
           !member->folder_format;
}

static void count_foreign(CpMembers *members, const CpMember *member)
{
    if (members->foreign_count++ == 0)
        members->first_foreign = g_strdup(member->path);
}

void cp_members_add(CpMembers *members, const char *path, const char *archive, CpText *text, int fd)
{
    CpMember *member = add_member(members, path);
    member->archive = archive ? g_string_chunk_insert_const(members->archives, archive) : NULL;
    if (cp_members_role(members, path) == CP_ROLE_HOLD)
        hold_member(members, member, text);
    else
        read_member(member, text, fd);

    if (is_foreign(member)) {
        count_foreign(members, member);
        g_ptr_array_remove_index(members->all, members->all->len - 1);
        return;
    }
    /* Of two members with one name, tar would leave the later. */
    CpMember *earlier = g_tree_lookup(members->by_path, path);
    if (earlier && earlier->held)
        earlier->fate = CP_MEMBER_DROPPED;
    g_tree_replace(members->by_path, member->path, member);
}

CpMember *cp_members_find(const CpMembers *members, const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    return g_tree_lookup(members->by_path, path);
}

GPtrArray *cp_members_below(const CpMembers *members, const char *folder)
{
    GPtrArray *below = g_ptr_array_new();
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    for (GTreeNode *node = g_tree_lower_bound(members->by_path, prefix);
         node && g_str_has_prefix(g_tree_node_key(node), prefix); node = g_tree_node_next(node))
        g_ptr_array_add(below, g_tree_node_value(node));
    return below;
}

CpText *cp_members_use_text(CpMembers *members, CpMember *member)
{
    gsize length = member ? member->held_bytes : 0;
    char *bytes = g_malloc(length + 1);
    if (member) {
        cp_spool_read(members->held, member->held_offset, bytes, length);
        member->fate = CP_MEMBER_USED;
    }
    return cp_text_new_take(bytes, length);
}

GPtrArray *cp_members_use_runs(CpMember *member)
{
    g_autoptr(CpResults) results = cp_results_new();
    if (member) {
        CpSink sink = cp_results_sink(results);
        cp_backlog_replay_between(member->reading.backlog, member->from, member->to, &sink, NULL);
        member->fate = CP_MEMBER_USED;
    }
    return g_ptr_array_ref(results->runs);
}

static int compare_members(gconstpointer a, gconstpointer b)
{
    const CpMember *left = *(CpMember *const *)a, *right = *(CpMember *const *)b;
    int order = strverscmp(left->path, right->path);
    return order ? order : left->reading.number < right->reading.number ? -1 : 1;
}

/* TRUE if there was one. */
static gboolean assemble_layouts(CpMembers *members)
{
    g_autoptr(GPtrArray) marks = g_ptr_array_new();
    for (guint i = 0; i < members->all->len; i++) {
        CpMember *member = members->all->pdata[i];
        if (!member->held || g_tree_lookup(members->by_path, member->path) != member)
            continue;
        begin_reading(member);
        for (const CpLayout *const *layout = layouts; *layout; layout++)
            if ((*layout)->assemble(members, member))
                g_ptr_array_add(marks, member);
        end_reading(member);
    }
    for (guint i = 0; i < marks->len; i++) {
        CpMember *mark = marks->pdata[i];
        mark->fate = CP_MEMBER_ALONE;
        mark->held = FALSE;
    }
    return marks->len > 0;
}

/* Files that were held for their names, but belong to no layout. */
static void read_leftovers(CpMembers *members)
{
    for (guint i = 0; i < members->all->len; i++) {
        CpMember *member = members->all->pdata[i];
        if (!member->held || member->fate != CP_MEMBER_ALONE)
            continue;
        g_autoptr(CpText) text = cp_members_use_text(members, member);
        member->fate = CP_MEMBER_ALONE;
        member->held = FALSE;
        read_member(member, text, -1);
        if (is_foreign(member))
            count_foreign(members, member);
    }
}

/* Reads `first` together with the files of its format beside it. */
static void read_folder(CpMembers *members, CpMember *first, const char *input)
{
    const CpFormat *format = first->folder_format;
    g_autofree char *folder = g_path_get_dirname(first->path);
    g_autoptr(GPtrArray) near = cp_members_below(members, folder);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!g_ptr_array_find(near, first, NULL))
        g_ptr_array_add(near, first);
    for (guint i = 0; i < near->len; i++) {
        CpMember *member = near->pdata[i];
        g_autofree char *its_folder = g_path_get_dirname(member->path);
        if (member->folder_format != format || strcmp(its_folder, folder) != 0)
            continue;
        const char *slash = strrchr(member->path, '/');
        g_ptr_array_add(names, (char *)(slash ? slash + 1 : member->path));
        g_ptr_array_add(contents, g_steal_pointer(&member->content));
        member->folder_format = NULL;
    }
    first->reading.path = strcmp(first->path, input) == 0 ? input : folder;
    begin_reading(first);
    format->read_folder((const char *const *)names->pdata, (GBytes *const *)contents->pdata,
                        names->len, &first->reading);
    end_reading(first);
    first->reading.path = first->path;
}

const GPtrArray *cp_members_assemble(CpMembers *members, const char *input)
{
    g_ptr_array_sort(members->all, compare_members);
    gboolean has_layout = assemble_layouts(members), found = FALSE;
    read_leftovers(members);
    for (guint i = 0; i < members->all->len; i++) {
        CpMember *member = members->all->pdata[i];
        if (member->fate == CP_MEMBER_ALONE && member->folder_format) {
            read_folder(members, member, input);
            has_layout = TRUE;
        }
        found |= member->fate != CP_MEMBER_DROPPED &&
                 (member->from != member->to || member->reading.unreadable);
    }
    if (!found)
        cp_members_fail(members, input,
                        "holds no results in a known format; see 'commsperf convert --help'");
    else if (members->foreign_count && !has_layout && strcmp(members->first_foreign, input) != 0)
        cp_reading_note(&add_member(members, input)->reading, 0,
                        "found no results in %" G_GUINT64_FORMAT " of its files, such as %s",
                        members->foreign_count, members->first_foreign);
    return members->all;
}
