/* An output file that appears whole or not at all. */
#pragma once
#include <glib.h>
#include <stdio.h>

typedef struct CpOutfile CpOutfile;

/* "-" is stdout. A device or a pipe is written directly. On failure: NULL, with `error` set. */
CpOutfile *cp_outfile_open(const char *path, GError **error);

/* Write here without checking each call: cp_outfile_commit reports any failure. */
FILE *cp_outfile_stream(CpOutfile *file);

/* Puts the file in place. */
gboolean cp_outfile_commit(CpOutfile *file, GError **error);

/* Without a commit, leaves whatever was at the path before. */
void cp_outfile_free(CpOutfile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpOutfile, cp_outfile_free)
