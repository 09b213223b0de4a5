/* The kinds of file that hold results. To add one, write its file and give it a row in formats.c.
 */
#pragma once
#include "parsers/reading.h"
#include "parsers/text.h"

typedef struct {
    /* `head` is the file's first bytes, followed by a NUL. */
    gboolean (*recognise)(const char *head, gsize length);

    /* A format has one of these two. The second is for files that only make sense together: it
     * gets all the recognised files of one folder, which reading->path names. */
    void (*read)(CpText *text, CpReading *reading);
    void (*read_folder)(const char *const *names, GBytes *const *contents, gsize count,
                        CpReading *reading);
} CpFormat;

/* Never NULL: what nothing else recognises is searched as a log. */
const CpFormat *cp_formats_find(const char *head, gsize length);

/* The TYPEs of -i TYPE:PATH. Ends with NULL. */
extern const char *const cp_format_names[];
