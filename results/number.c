#include "config.h"
#include "results/number.h"

#include <math.h>
#include <string.h>

/* Integers of up to EXACT_DIGITS digits and these powers are exact doubles, so one division of the
 * two rounds just as strtod would. */
enum { EXACT_DIGITS = 15, EXACT_POWERS = 23 };
static const double powers[EXACT_POWERS] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                            1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                            1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Writes digits / 10^decimals. */
static char *write_scaled(char *out, guint64 digits, int decimals)
{
    char text[CP_NUMBER_ROOM], *end = text + sizeof text, *first = end;
    for (int i = 0; i < decimals; i++, digits /= 10)
        *--first = (char)('0' + digits % 10);
    if (decimals)
        *--first = '.';
    do
        *--first = (char)('0' + digits % 10);
    while ((digits /= 10) != 0);
    while (first < end)
        *out++ = *first++;
    return out;
}

char *cp_number_write_integer(char *out, gint64 value)
{
    if (value < 0)
        *out++ = '-';
    return write_scaled(out, value < 0 ? -(guint64)value : (guint64)value, 0);
}

char *cp_number_write_real(char *out, double value)
{
    double size = fabs(value);
    for (int decimals = 0; decimals < EXACT_POWERS; decimals += 2) {
        double scaled = size * powers[decimals] + 0.5;
        if (!(scaled < powers[EXACT_DIGITS]))
            break;
        gint64 digits = (gint64)scaled;
        if ((double)digits / powers[decimals] != size)
            continue;
        if (decimals && digits % 10 == 0)
            digits /= 10, decimals--;
        if (value < 0)
            *out++ = '-';
        return write_scaled(out, (guint64)digits, decimals);
    }
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(out, CP_NUMBER_ROOM, formats[i], value), NULL) == value)
            break;
    return out + strlen(out);
}

static gboolean is_digit(char c)
{
    return c >= '0' && c <= '9';
}

gboolean cp_number_read_integer(const char *text, gint64 *value)
{
    const char *first = text + (*text == '-'), *at = first;
    guint64 digits = 0;
    for (; is_digit(*at); at++)
        digits = digits * 10 + (guint64)(*at - '0');
    if (*at || at == first || at - first > 19 || digits > G_MAXINT64)
        return FALSE;
    *value = *text == '-' ? -(gint64)digits : (gint64)digits;
    return TRUE;
}

gboolean cp_number_read_real(const char *text, double *value)
{
    const char *at = text + (*text == '-' || *text == '+');
    guint64 digits = 0;
    int count = 0, decimals = 0;
    for (; is_digit(*at); at++, count++)
        digits = digits * 10 + (guint64)(*at - '0');
    if (*at == '.')
        for (at++; is_digit(*at); at++, count++, decimals++)
            digits = digits * 10 + (guint64)(*at - '0');
    if (count == 0 || (*at && *at != 'e' && *at != 'E'))
        return FALSE;
    if (!*at && count <= EXACT_DIGITS) {
        *value = (double)(*text == '-' ? -(gint64)digits : (gint64)digits) / powers[decimals];
        return TRUE;
    }
    char *end;
    double parsed = g_ascii_strtod(text, &end);
    if (*end || !isfinite(parsed))
        return FALSE;
    *value = parsed + 0.0; /* no negative zero: it would not survive a database */
    return TRUE;
}

double cp_number_tidy(double value)
{
    if (!(value > 0) || !isfinite(value))
        return value;
    int decimals = CLAMP(8 - (int)floor(log10(value)), 0, EXACT_POWERS - 1);
    return round(value * powers[decimals]) / powers[decimals];
}
