/* Writes records as CSV or JSON Lines. */
#pragma once
#include <stdio.h>

#include "results/sink.h"

typedef enum { CP_WRITE_CSV, CP_WRITE_JSON_LINES } CpWriteFormat;

typedef struct CpWriter CpWriter;

CpWriter *cp_writer_new(CpWriteFormat format);
void cp_writer_free(CpWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpWriter, cp_writer_free)

/* Takes the runs. They wait, since the CSV header names the fields of them all. */
CpSink cp_writer_sink(CpWriter *writer);

/* Writes everything. The caller checks the stream for errors. */
void cp_writer_write(CpWriter *writer, FILE *stream);

/* Whether CSV holds `text` behind an apostrophe, because a spreadsheet would run it. */
gboolean cp_csv_needs_guard(const char *text);

/* One cell, quoted and guarded as needed. */
void cp_csv_append_text(GString *out, const char *text);
