#include "config.h"
#include "tests/fuzz/fuzz.h"

#include "store/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    CpUrl *url = text ? cp_url_parse(text, NULL) : NULL;
    g_clear_pointer(&url, cp_url_free);
    return 0;
}
