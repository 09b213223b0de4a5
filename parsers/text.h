/* A stream of bytes, read as blocks or lines, with a look at what comes next. */
#pragma once
#include <gio/gio.h>

enum { CP_TEXT_LONGEST_LINE = 16 << 20 };
#define CP_TEXT_LONGEST_STREAM ((guint64)64 << 30)

/* Returns the count of bytes: 0 at the end, -1 with `error` set. */
typedef gssize CpTextFill(gpointer from, char *bytes, gsize room, GError **error);

typedef struct CpText CpText;
struct CpText {
    guint64 line;       /* the number of the last line that was read */
    const char *ending; /* of that line: "\n", "\r\n", "\r", or "" where the stream broke off */
    GError *error;      /* why the stream ended early; G_IO_ERROR_INVALID_DATA if it is corrupt */

    /* Private. */
    CpTextFill *fill;
    gpointer from;
    GDestroyNotify free_from;
    char *buffer;
    gsize start, end, capacity;
    guint64 filled;
    gboolean drained;
};

CpText *cp_text_new(CpTextFill *fill, gpointer from);
CpText *cp_text_new_from_fd(int fd);

/* Takes `bytes`, which must have room for one more. */
CpText *cp_text_new_take(char *bytes, gsize length);

/* What `converter` makes of `base`. Takes the converter, and borrows the base. */
CpText *cp_text_new_converted(CpText *base, GConverter *converter);

void cp_text_free(CpText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpText, cp_text_free)

/* The next bytes, followed by a NUL: 32 KiB or more unless the stream ends first. */
const char *cp_text_peek(CpText *text, gsize *length);
void cp_text_skip(CpText *text, gsize count);

/* The next line without its ending, or NULL. The caller may change it until the next call. */
char *cp_text_line(CpText *text);

/* All that is left, followed by a NUL. NULL, with text->error set, if that is over `limit`. */
GBytes *cp_text_rest(CpText *text, gsize limit);

/* Splits at blanks, in place. Returns the count of words, but stores no more than `room`. */
int cp_text_split(char *line, char **words, int room);

/* What follows `marker` and any blanks in `line`, or NULL. */
const char *cp_text_after(const char *line, const char *marker);

/* A copy of the first word of that, or NULL. */
char *cp_text_word_after(const char *line, const char *marker);

static inline gboolean cp_text_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char *cp_text_skip_blanks(const char *at)
{
    while (cp_text_is_blank(*at))
        at++;
    return (char *)at;
}
