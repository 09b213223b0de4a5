#include "config.h"
#include "core/bytes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char prefixes[] = "KMGT";

bool cp_bytes_parse(const char *text, int64_t *bytes)
{
    if (!isdigit((unsigned char)*text) && *text != '.')
        return false;
    char *unit;
    long double value = strtold(text, &unit);
    if (unit == text)
        return false;
    unit += strspn(unit, " ");

    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        value *= (long double)(1ULL << (10 * (prefix - prefixes + 1)));
        unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || value > 0x1p62L)
        return false;
    if (!prefix && value != (long double)(int64_t)value)
        return false;
    *bytes = (int64_t)value;
    return true;
}

CpBytesText cp_bytes_format(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    int unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    CpBytesText out;
    snprintf(out.text, sizeof out.text, "%.4g %s", value, units[unit]);
    return out;
}
