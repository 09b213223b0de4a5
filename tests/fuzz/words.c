/* The values that users type: host lists and sizes. */
#include "config.h"

#include <glib.h>

#include "core/bytes.h"
#include "core/hostlist.h"
#include "tests/fuzz/fuzz.h"

static void check_hostlist_round_trip(const char *text)
{
    char **hosts = cp_hostlist_expand(text, NULL);
    if (hosts && *hosts) {
        g_autofree char *list =
            cp_hostlist_compress((const char *const *)hosts, g_strv_length(hosts));
        char **again = cp_hostlist_expand(list, NULL);
        g_assert_true(again &&
                      g_strv_equal((const char *const *)hosts, (const char *const *)again));
        cp_hostlist_free(again);
    }
    cp_hostlist_free(hosts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    int64_t bytes;
    if (cp_bytes_parse(text, &bytes))
        g_assert_cmpint(bytes, >=, 0);
    check_hostlist_round_trip(text);
    return 0;
}
