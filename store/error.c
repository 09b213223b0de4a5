#include "config.h"
#include "store/error.h"

G_DEFINE_QUARK(cp_store_error, cp_store_error)

G_GNUC_PRINTF(3, 0)
static void fail(GError **error, int code, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_set_error_literal(error, CP_STORE_ERROR, code, message);
}

gboolean cp_store_misused(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(error, CP_STORE_ERROR_USAGE, format, arguments);
    va_end(arguments);
    return FALSE;
}

gboolean cp_store_refused(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(error, CP_STORE_ERROR_REFUSED, format, arguments);
    va_end(arguments);
    return FALSE;
}
