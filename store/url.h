/* A database's URL, in SQLAlchemy's spellings: SCHEME[+DRIVER]://USER:PASSWORD@HOST:PORT/NAME?K=V
 */
#pragma once
#include "results/fields.h"
#include "store/error.h"

typedef struct {
    char *scheme, *user, *password, *host, *port; /* all but the scheme may be NULL */
    char *name;                                   /* of the database; for SQLite, its path */
    CpFields *options;
    char *shown; /* the URL without its password and options */
} CpUrl;

/* Errors never quote the URL. */
CpUrl *cp_url_parse(const char *text, GError **error);

CpUrl *cp_url_for_sqlite(const char *path);
void cp_url_free(CpUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpUrl, cp_url_free)

/* Removes an option and returns its value, or NULL. */
char *cp_url_take_option(CpUrl *url, const char *name);

/* Fails, with the nearest valid name, if an option is not among `known` (ends with NULL). */
gboolean cp_url_check_options(const CpUrl *url, const char *const *known, GError **error);

/* The options that choose runs to read: "system", "since", ... Ends with NULL. */
extern const char *const cp_url_filters[];
