/* One input's way into a database: one transaction, which adds only the runs that are not there. */
#pragma once
#include "results/sink.h"
#include "store/database.h"

typedef struct {
    guint64 runs, rows; /* added */
    guint64 completed;  /* of those, runs that replace what a job had so far */
    guint64 renamed;    /* of those, runs whose id belongs to other content */
    guint64 present;    /* runs that were there already */
} CpUploadCounts;

typedef struct CpUpload CpUpload;

/* Waits for other uploads. `object_url` is where the input is kept, or NULL. After any failure,
 * the database must be closed, which undoes the upload. */
CpUpload *cp_upload_begin(CpDatabase *database, const char *object_url, GError **error);

/* Takes runs that have their ids, and nodes. */
CpSink cp_upload_sink(CpUpload *upload);

gboolean cp_upload_commit(CpUpload *upload, CpUploadCounts *counts, GError **error);
void cp_upload_free(CpUpload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpUpload, cp_upload_free)
