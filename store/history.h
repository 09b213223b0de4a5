/* A database as a source of results. */
#pragma once
#include "results/backlog.h"
#include "store/url.h"

/* Whether `input` is a database's URL or a SQLite file. */
gboolean cp_history_recognise(const char *input);

/* A URL for either. */
CpUrl *cp_history_locate(const char *input, GError **error);

/* Adds the runs that the URL's filters choose, and the nodes of their jobs. None is an error. */
gboolean cp_history_read(CpUrl *url, CpBacklog *backlog, GError **error);
