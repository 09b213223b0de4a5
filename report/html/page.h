/* A document as one HTML file that needs nothing else; see CpOutputFormat. */
#pragma once
#include "report/output.h"

gboolean cp_html_write(const CpDocument *document, const CpOutputOptions *options, FILE *out,
                       GError **error);
