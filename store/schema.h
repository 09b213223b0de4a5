/* The tables, which are the same in every database: docs/databases.md. */
#pragma once
#include "results/run.h"
#include "store/database.h"

enum { CP_SCHEMA_VERSION = 1 };

/* A row of each table. Their texts are borrowed. */
typedef struct {
    CpRun run;
    gint64 run_key, row_count;
    const char *status, *digest, *object_url;
} CpStoredRun;

typedef struct {
    CpMeasurement row;
    gint64 run_key, position;
    const char *status;
} CpStoredRow;

typedef struct {
    gint64 run_key;
    const char *job, *host, *name, *value; /* a run's field has the key, a node's fact the others */
} CpStoredField;

typedef enum {
    CP_TABLE_RUNS,
    CP_TABLE_MEASUREMENTS,
    CP_TABLE_RUN_FIELDS,
    CP_TABLE_NODE_FACTS
} CpTableName;

/* Within a transaction. Makes the tables if `create`, and refuses those of another version. */
gboolean cp_schema_prepare(CpDatabase *database, gboolean create, GError **error);

/* Inserts the table's structs that `records` holds, and empties it. */
gboolean cp_schema_insert(CpDatabase *database, CpTableName table, GArray *records, GError **error);
