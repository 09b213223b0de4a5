#include "config.h"
#include "report/output.h"

#include <gio/gio.h>

#include "report/draw/formats.h"
#include "report/html/page.h"
#include "results/outfile.h"

#ifdef HAVE_CAIRO
#define WITH_CAIRO(write) write
#else
#define WITH_CAIRO(write) NULL
#endif

static const CpOutputFormat formats[] = {
    {"html", cp_html_write, FALSE},          {"htm", cp_html_write, FALSE},
    {"pdf", WITH_CAIRO(cp_draw_pdf), FALSE}, {"png", WITH_CAIRO(cp_draw_png), TRUE},
    {"svg", WITH_CAIRO(cp_draw_svg), TRUE},
};

static const CpOutputFormat *find_named(const char *name, gsize length)
{
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (strlen(formats[i].name) == length &&
            g_ascii_strncasecmp(formats[i].name, name, length) == 0)
            return &formats[i];
    return NULL;
}

const CpOutputFormat *cp_output_find(const char *target, const char **path, GError **error)
{
    const char *colon = strchr(target, ':'), *dot = strrchr(target, '.');
    const CpOutputFormat *format = colon ? find_named(target, (gsize)(colon - target)) : NULL;
    *path = format ? colon + 1 : target;
    if (!format && dot)
        format = find_named(dot + 1, strlen(dot + 1));

    if (format && format->write)
        return format;
    if (format)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "%s: this build draws HTML only; for PDF, PNG and SVG install libcairo2-dev "
                    "and build again",
                    target);
    else
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_FILENAME,
                    "%s: cannot tell the format; end the name in .pdf, .html, .png or .svg",
                    target);
    return NULL;
}

gboolean cp_output_write(const CpDocument *document, const CpOutputOptions *options,
                         const char *target, GError **error)
{
    const char *path;
    const CpOutputFormat *format = cp_output_find(target, &path, error);
    g_autoptr(CpOutfile) file = format ? cp_outfile_open(path, error) : NULL;
    return file && format->write(document, options, cp_outfile_stream(file), error) &&
           cp_outfile_commit(file, error);
}
