/* An output file that appears whole or not at all. */
#pragma once
#include <glib.h>
#include <stdio.h>

typedef struct CpOutfile CpOutfile;

/* The same text for all names of a file; NULL for "-" and if there is none. Free it. */
char *cp_file_identity(const char *path);

/* Marks a file as an input, under any of its names, or takes the mark off. Not thread-safe. */
void cp_outfile_guard(const char *path, gboolean on);

/* "-" is stdout. A device or a pipe is written directly. An input or a tarball is never replaced.
 * On failure: NULL, with `error` set. */
CpOutfile *cp_outfile_open(const char *path, GError **error);

/* Write here without checking each call: cp_outfile_commit reports any failure. */
FILE *cp_outfile_stream(CpOutfile *file);

/* Puts the file in place. */
gboolean cp_outfile_commit(CpOutfile *file, GError **error);

/* Without a commit, leaves whatever was at the path before. */
void cp_outfile_free(CpOutfile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpOutfile, cp_outfile_free)
