/* Writes a document in the format that a file's name asks for. */
#pragma once
#include "report/document.h"

typedef struct {
    gboolean data_tables; /* the figures of the charts that ask for it */
    gboolean commands;    /* how each curve was measured */
    gboolean note_pages;  /* in a PDF, a ruled page after the summary and after each chart */
} CpOutputOptions;

#define CP_OUTPUT_DEFAULTS ((CpOutputOptions){.data_tables = TRUE, .commands = TRUE})

/* No more charts than these stay readable in a document, and in one picture. */
enum { CP_OUTPUT_MAX_CHARTS = 500, CP_OUTPUT_MAX_PICTURED = 24 };

typedef struct {
    const char *name; /* "pdf": the ending, or a prefix as in "pdf:-" */
    gboolean (*write)(const CpDocument *document, const CpOutputOptions *options, FILE *out,
                      GError **error);
    gboolean is_picture; /* shows the charts, failures and warnings only */
} CpOutputFormat;

/* The format of `target`, which is PATH or FORMAT:PATH; *path points into it.
 * NULL, with `error` set, if it is unknown or not in this build. */
const CpOutputFormat *cp_output_find(const char *target, const char **path, GError **error);

gboolean cp_output_write(const CpDocument *document, const CpOutputOptions *options,
                         const char *target, GError **error);
