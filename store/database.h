/* A connection to SQLite, PostgreSQL or MySQL. Errors name the database, and never its password. */
#pragma once
#include "store/driver.h"

typedef struct {
    const CpDriver *driver;
    gpointer connection;
    char *shown;
} CpDatabase;

/* Takes the option `schema` out of the URL, and refuses those that its database does not know. */
CpDatabase *cp_database_open(CpUrl *url, gboolean to_write, GError **error);

/* Undoes what was not committed. */
void cp_database_close(CpDatabase *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpDatabase, cp_database_close)

gboolean cp_database_execute(CpDatabase *database, const char *sql, GError **error);
gboolean cp_database_query(CpDatabase *database, const char *sql, CpSqlVisitor *visit,
                           gpointer data, GError **error);

/* The first cell: CP_NO_INTEGER if there is none or it is NULL, and 0 if it is no number. */
gboolean cp_database_query_integer(CpDatabase *database, const char *sql, gint64 *value,
                                   GError **error);

gboolean cp_database_load(CpDatabase *database, const CpLoad *load, GError **error);
void cp_database_append_quoted(CpDatabase *database, GString *sql, const char *text);

/* "2027-01-02T18:00:00Z" as all three take it: "2027-01-02 18:00:00". */
char *cp_database_time(const char *started);
