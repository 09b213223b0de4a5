/* The formats that cairo draws; see CpOutputFormat. */
#pragma once
#include "report/output.h"

gboolean cp_draw_pdf(const CpDocument *document, const CpOutputOptions *options, FILE *out,
                     GError **error);
gboolean cp_draw_png(const CpDocument *document, const CpOutputOptions *options, FILE *out,
                     GError **error);
gboolean cp_draw_svg(const CpDocument *document, const CpOutputOptions *options, FILE *out,
                     GError **error);
