#include "config.h"
#include "core/seconds.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cp_seconds_parse(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},   {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                 {"m", 60}, {"min", 60},  {"h", 3600},  {"d", 86400}};
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text || !(number >= 0 && number < 1e9))
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strcasecmp(unit, units[i].name) == 0) {
            *seconds = number * units[i].seconds;
            return true;
        }
    }
    return false;
}
