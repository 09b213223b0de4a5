/* PNG and SVG: the charts on one sheet, under the verdict if that is not good. */
#include "config.h"
#include "report/draw/formats.h"

#include <cairo-svg.h>
#include <gio/gio.h>
#include <png.h>

#include "report/draw/figure.h"
#include "report/draw/flow.h"

enum { CHART_WIDTH = 720, MARGIN = 20, EXTRA_HEIGHT = 50, PIXELS_PER_UNIT = 2, MAX_PROBLEMS = 5 };

typedef struct {
    const CpDocument *document;
    GPtrArray *charts, *problems;
    guint columns;
    CpFlow flow;
} Sheet;

static gboolean shows_verdict(const Sheet *sheet)
{
    return sheet->document->verdict &&
           (sheet->document->severity != CP_SEVERITY_NOTE || sheet->charts->len == 0);
}

static GPtrArray *first_problems(const CpDocument *document)
{
    GPtrArray *problems = g_ptr_array_new();
    for (guint s = 0; s < document->sections->len; s++) {
        const CpSection *section = document->sections->pdata[s];
        for (guint b = 0; b < section->blocks->len; b++) {
            const CpFindings *findings = cp_section_block(section, b)->findings;
            for (guint i = 0; findings && i < findings->len && problems->len < MAX_PROBLEMS; i++)
                if (((const CpFinding *)findings->pdata[i])->severity != CP_SEVERITY_NOTE)
                    g_ptr_array_add(problems, findings->pdata[i]);
        }
    }
    return problems;
}

static double row_height(const Sheet *sheet, guint first)
{
    double height = 0;
    for (guint i = first; i < MIN(first + sheet->columns, sheet->charts->len); i++) {
        const CpChart *chart = sheet->charts->pdata[i];
        height = fmax(height, cp_figure_height(sheet->flow.canvas, chart, CHART_WIDTH) +
                                  (chart->kind == CP_CHART_LINES ? EXTRA_HEIGHT : 0));
    }
    return height;
}

static double sheet_height(const Sheet *sheet)
{
    double height = MARGIN;
    if (shows_verdict(sheet))
        height += cp_flow_verdict_height(&sheet->flow, sheet->document) + MARGIN;
    for (guint i = 0; i < sheet->problems->len; i++)
        height += cp_flow_finding_height(&sheet->flow, sheet->problems->pdata[i]);
    for (guint i = 0; i < sheet->charts->len; i += sheet->columns)
        height += row_height(sheet, i) + MARGIN;
    return ceil(height);
}

static void draw_sheet(Sheet *sheet)
{
    CpFlow *flow = &sheet->flow;
    cp_canvas_colour(flow->canvas, CP_WHITE, 1);
    cairo_paint(flow->canvas->cr);
    double gap = shows_verdict(sheet) ? MARGIN / 2.0 : 0;
    if (shows_verdict(sheet))
        cp_flow_verdict(flow, sheet->document);
    flow->y += gap;
    for (guint i = 0; i < sheet->problems->len; i++)
        cp_flow_finding(flow, sheet->problems->pdata[i]);
    flow->y += gap;
    for (guint first = 0; first < sheet->charts->len; first += sheet->columns) {
        double height = row_height(sheet, first);
        for (guint i = 0; i < sheet->columns && first + i < sheet->charts->len; i++) {
            double left = MARGIN + i * (CHART_WIDTH + MARGIN);
            cp_figure_draw(flow->canvas, sheet->charts->pdata[first + i], 0,
                           (CpBox){left, flow->y, left + CHART_WIDTH, flow->y + height});
        }
        flow->y += height + MARGIN;
    }
}

/* cairo's own writer tries every filter on every row, which takes most of a small report's time and
 * gains nothing on flat colours. Spoils the surface's pixels. */
static gboolean write_png(cairo_surface_t *surface, FILE *out, GError **error)
{
    cairo_surface_flush(surface);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)cairo_image_surface_get_width(surface),
                       .height = (png_uint_32)cairo_image_surface_get_height(surface),
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    guint8 *pixels = cairo_image_surface_get_data(surface);
    for (gsize i = 0, count = (gsize)image.width * image.height; i < count; i++) {
        guint32 rgb;
        memcpy(&rgb, pixels + 4 * i, sizeof rgb);
        rgb = GUINT32_TO_BE(rgb << 8);
        memcpy(pixels + 3 * i, &rgb, sizeof rgb);
    }
    /* The stream's owner reports a failed write, with its cause. */
    if (png_image_write_to_stdio(&image, out, FALSE, pixels, 0, NULL) || ferror(out))
        return TRUE;
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot write the PNG: %s", image.message);
    return FALSE;
}

static gboolean draw_picture(const CpDocument *document, gboolean is_png, FILE *out, GError **error)
{
    g_autoptr(CpCanvas) canvas = cp_canvas_new();
    g_autoptr(GPtrArray) charts = cp_document_charts(document);
    g_autoptr(GPtrArray) problems = first_problems(document);
    g_ptr_array_set_size(charts, (gint)MIN(charts->len, CP_OUTPUT_MAX_PICTURED));
    Sheet sheet = {document, charts, problems, .columns = charts->len > 2 ? 2 : 1};
    double width = MARGIN + sheet.columns * (CHART_WIDTH + MARGIN);
    sheet.flow = (CpFlow){canvas, {MARGIN, MARGIN, width - MARGIN, INFINITY}, .y = MARGIN};
    double height = sheet_height(&sheet);

    double scale = is_png ? PIXELS_PER_UNIT : 1;
    cairo_surface_t *surface =
        is_png ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(width * scale),
                                            (int)(height * scale))
               : cairo_svg_surface_create_for_stream(cp_canvas_write, out, width, height);
    cp_canvas_attach(canvas, surface, scale);
    draw_sheet(&sheet);
    if (is_png && cairo_status(canvas->cr) == CAIRO_STATUS_SUCCESS &&
        !write_png(surface, out, error))
        return FALSE;
    return cp_canvas_finish(canvas, error);
}

gboolean cp_draw_png(const CpDocument *document, const CpOutputOptions *options G_GNUC_UNUSED,
                     FILE *out, GError **error)
{
    return draw_picture(document, TRUE, out, error);
}

gboolean cp_draw_svg(const CpDocument *document, const CpOutputOptions *options G_GNUC_UNUSED,
                     FILE *out, GError **error)
{
    return draw_picture(document, FALSE, out, error);
}
