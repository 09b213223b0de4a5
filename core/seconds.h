/* Lengths of time as people write them. */
#pragma once
#include <stdbool.h>

/* Reads "90", "200ms", "1.5 s", "10m", "2h" or "1d". False for anything else, or if negative. */
bool cp_seconds_parse(const char *text, double *seconds);
