/* The two ways in which storing fails: bad usage, and a store that refuses. */
#pragma once
#include <glib.h>

#define CP_STORE_ERROR (cp_store_error_quark())
enum { CP_STORE_ERROR_USAGE, CP_STORE_ERROR_REFUSED };
GQuark cp_store_error_quark(void);

/* Both return FALSE. */
gboolean cp_store_misused(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
gboolean cp_store_refused(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
