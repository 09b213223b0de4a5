/* What stands before each line of a log: rank labels, host names, time stamps. There are too many
 * kinds to list, so the prefix is learned from the line that starts a run. */
#pragma once
#include <glib.h>

enum { CP_PREFIX_ROOM = 128 };

typedef struct {
    char shape[CP_PREFIX_ROOM]; /* each word as 'w', and each run of blanks as one; start empty */
} CpPrefix;

void cp_prefix_learn(CpPrefix *prefix, const char *line, gsize length);

/* The length of the line's prefix: 0 if it has another shape. */
gsize cp_prefix_measure(const CpPrefix *prefix, const char *line);

/* Copies the part of a prefix that says which process printed the line, if there is one. */
void cp_prefix_label(const char *line, gsize length, char label[CP_PREFIX_ROOM]);

/* mpirun repeats its tag inside a line, at each flush. */
void cp_prefix_blank_tags(char *text);

/* Takes out a terminal's colours, and the no-break spaces of text that was pasted from a page. */
void cp_prefix_remove_styling(char *line);
