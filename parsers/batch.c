#include "config.h"
#include "parsers/batch.h"

#include <unistd.h>

#include "parsers/walk.h"

struct CpBatch {
    CpMembers *members;
    const GPtrArray *in_order;
    GPtrArray *messages;
    gboolean unreadable;
};

static CpBatch *conclude(CpMembers *members, const char *name)
{
    CpBatch *batch = g_new(CpBatch, 1);
    *batch = (CpBatch){members, cp_members_assemble(members, name), g_ptr_array_new(), FALSE};
    for (guint i = 0; i < batch->in_order->len; i++) {
        const CpMember *member = batch->in_order->pdata[i];
        if (member->fate == CP_MEMBER_DROPPED || !member->reading.messages)
            continue;
        g_ptr_array_extend(batch->messages, member->reading.messages, NULL, NULL);
        batch->unreadable |= member->reading.unreadable;
    }
    return batch;
}

static CpBatch *read_text(const char *name, CpText *text)
{
    CpMembers *members = cp_members_new();
    cp_walk_text(members, name, text);
    cp_text_free(text);
    return conclude(members, name);
}

CpBatch *cp_batch_read(const char *path)
{
    if (strcmp(path, "-") == 0)
        return read_text("stdin", cp_text_new_from_fd(STDIN_FILENO));
    g_autofree char *name = g_strdup(path);
    gboolean is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    for (gsize length = strlen(name); is_folder && length > 1 && name[length - 1] == '/'; length--)
        name[length - 1] = '\0';
    CpMembers *members = cp_members_new();
    cp_walk_path(members, name);
    return conclude(members, name);
}

CpBatch *cp_batch_read_bytes(const char *name, const void *bytes, gsize length)
{
    return read_text(name, cp_text_new_take(memcpy(g_malloc(length + 1), bytes, length), length));
}

void cp_batch_free(CpBatch *batch)
{
    g_ptr_array_unref(batch->messages);
    cp_members_free(batch->members);
    g_free(batch);
}

gboolean cp_batch_is_whole(const CpBatch *batch)
{
    return !batch->unreadable;
}

const GPtrArray *cp_batch_messages(const CpBatch *batch)
{
    return batch->messages;
}

gboolean cp_batch_feed(CpBatch *batch, const CpSink *sink, GError **error)
{
    for (guint i = 0; i < batch->in_order->len; i++) {
        const CpMember *member = batch->in_order->pdata[i];
        if (member->fate == CP_MEMBER_ALONE &&
            !cp_backlog_replay_between(member->reading.backlog, member->from, member->to, sink,
                                       error))
            return FALSE;
    }
    return TRUE;
}
