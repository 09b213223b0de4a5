/* GLib leaks its table of interned texts on purpose whenever that grows. No suppression can name
 * the leak, because LeakSanitizer's stack ends at g_malloc, so sanitized builds exempt it here. */
#include "config.h"

#include <glib.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define FINDS_LEAKS
#endif
#endif

#if defined(FINDS_LEAKS) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>

/* The first table comes from GLib's constructor, which runs between these two. */
__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = __lsan_disable;

__attribute__((constructor)) static void after_libraries(void)
{
    __lsan_enable();
}

const gchar *g_intern_string(const gchar *string)
{
    __lsan_disable();
    GQuark quark = g_quark_from_string(string);
    __lsan_enable();
    return g_quark_to_string(quark);
}
#endif
