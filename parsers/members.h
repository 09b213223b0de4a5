/* The files of one input: a folder, an archive, or a single file. They come in any order, so each
 * is read as it passes, and layouts that span several files are put together at the end. */
#pragma once
#include "parsers/formats.h"

typedef enum {
    CP_MEMBER_ALONE,   /* its runs and messages stand as they are */
    CP_MEMBER_USED,    /* a layout took its runs; its messages stand */
    CP_MEMBER_DROPPED, /* a copy or a by-product */
} CpMemberFate;

typedef struct {
    char *path;
    const char *archive; /* the innermost one around it, or NULL */
    CpMemberFate fate;
    CpReading reading;
    guint64 from, to; /* its runs, in the backlog */

    /* Private. */
    guint64 held_offset, held_bytes;
    gboolean held;
    const CpFormat *folder_format;
    GBytes *content;
} CpMember;

typedef struct CpMembers CpMembers;

typedef enum {
    CP_ROLE_READ, /* as any other file */
    CP_ROLE_HOLD, /* keep its text until the end */
    CP_ROLE_SKIP,
} CpRole;

typedef struct {
    CpRole (*role)(const CpMembers *members, const char *path);
    /* Called for each held member. TRUE if that marks such a layout, which it has now added to
     * the member's reading. */
    gboolean (*assemble)(CpMembers *members, CpMember *member);
} CpLayout;

CpMembers *cp_members_new(void);
void cp_members_free(CpMembers *members);

/* For the walk through an input. */
CpRole cp_members_role(const CpMembers *members, const char *path);
/* `fd` is the file itself if `text` is all of its bytes as they lie on disk, else -1. */
void cp_members_add(CpMembers *members, const char *path, const char *archive, CpText *text,
                    int fd);
void cp_members_fail(CpMembers *members, const char *path, const char *cause);
guint64 cp_members_mark(const CpMembers *members);
void cp_members_drop_since(CpMembers *members, guint64 mark);

/* Ends the walk through `input`. Returns the members, in order of their paths. */
const GPtrArray *cp_members_assemble(CpMembers *members, const char *input);

/* For layouts. NULL if there is no such member, or it held nothing. */
CpMember *cp_members_find(const CpMembers *members, const char *folder, const char *name);

/* Those below `folder`, at any depth. The caller frees the array. */
GPtrArray *cp_members_below(const CpMembers *members, const char *folder);

/* A held member's text, or an empty one for NULL. The member counts as used. */
CpText *cp_members_use_text(CpMembers *members, CpMember *member);

/* A member's runs, or none for NULL. The member counts as used. The caller frees the array. */
GPtrArray *cp_members_use_runs(CpMember *member);
