/* What differs between the databases. The schema and all logic are written once, above this. */
#pragma once
#include "core/measurement.h"
#include "store/url.h"

/* Rows for one table: `count` structs, which `columns` describe. */
typedef struct {
    const char *table, *column_list; /* the list is SQL: ("a", "b") */
    const CpColumn *columns;
    guint column_count;
    const char *records;
    gsize record_bytes, count;
} CpLoad;

enum { CP_LOAD_BLOCK_BYTES = 32 << 10 }; /* to send at once */

/* One row of a result. NULL values are NULL; numbers are exact. */
typedef struct {
    const char *const *names, *const *values;
    guint count;
    guint64 number; /* from 0 */
} CpSqlRow;

typedef void CpSqlVisitor(const CpSqlRow *row, gpointer data);

typedef struct {
    const char *key_type, *text_type, *time_type, *real_type; /* a key is text that is indexed */
    const char *table_options, *create_view;
    const char *find_version_table; /* a query with a row if there is one */
    const char *begin_reading;
    /* The first waits until no other upload is under way; the last may be NULL. */
    const char *begin_writing, *after_writing;

    /* `schema` may be NULL. Without `to_write`, nothing is created. */
    gpointer (*open)(const CpUrl *url, const char *schema, gboolean to_write, GError **error);
    /* Undoes what was not committed. */
    void (*close)(gpointer connection);
    /* One statement. The visitor may be NULL, and must not use the connection. */
    gboolean (*execute)(gpointer connection, const char *sql, CpSqlVisitor *visit, gpointer data,
                        GError **error);
    /* The quickest way in. A failure may only show at the next call. */
    gboolean (*load)(gpointer connection, const CpLoad *load, GError **error);
    /* As a string literal. */
    void (*append_quoted)(gpointer connection, GString *sql, const char *text);
} CpDriver;
