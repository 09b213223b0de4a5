/* Numbers to and from text, exactly, and several times quicker than printf and strtod. */
#pragma once
#include <glib.h>

enum { CP_NUMBER_ROOM = 32 };

/* Both write at most CP_NUMBER_ROOM bytes, without a NUL, and return the end.
 * A real reads back as the same double. */
char *cp_number_write_integer(char *out, gint64 value);
char *cp_number_write_real(char *out, double value);

/* Both take a whole word or nothing. A real is finite and decimal: "12", "-0.5", "1.7e+07". */
gboolean cp_number_read_integer(const char *text, gint64 *value);
gboolean cp_number_read_real(const char *text, double *value);

/* Rounds a figure that we worked out to 9 digits, so that 0.293 ms is 293 us and not 292.99...97.
 */
double cp_number_tidy(double value);
