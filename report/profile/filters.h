/* SOFA's filters, which colour whatever has a keyword in its name. */
#pragma once
#include <glib.h>
#include <jansson.h>

#include "core/flags.h"

/* An array of [keyword, colour]; `flag` names the input in errors. On failure: NULL. */
json_t *cp_filters_parse(const CpWords *typed, const char *flag, GError **error);
