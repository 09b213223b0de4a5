#include "config.h"
#include "report/draw/formats.h"

#include <cairo-pdf.h>

#include "report/draw/figure.h"
#include "report/draw/flow.h"
#include "report/figures.h"

/* A4, drawn in units of which a page is 700 wide. */
#define PAPER_WIDTH_PT 595.28
#define PAPER_HEIGHT_PT 841.89
#define PAGE ((CpBox){40, 40, 660, 940})

#define TITLE_FONT ((CpFont){20, CP_INK, TRUE})
#define HEADING_FONT ((CpFont){15, CP_INK, TRUE})

enum { HALF_PAGE = 415, GIVE = 50 };
enum { BLOCK_GAP = 12, HEADING_HEIGHT = 34, RULING = 26, CURVES_PER_TABLE = 8 };

typedef struct {
    CpFlow flow;
    const CpOutputOptions *options;
    guint chart_number;
    int section_bookmark;
} Pdf;

static int add_bookmark(Pdf *pdf, int parent, const char *title)
{
    g_autofree char *name = g_utf8_make_valid(title, (gssize)strnlen(title, 200));
    for (char *c = name; *c; c = g_utf8_next_char(c))
        if (!g_unichar_isprint(g_utf8_get_char(c))) /* cairo refuses non-characters */
            memset(c, ' ', (size_t)(g_utf8_next_char(c) - c));
    char target[32];
    g_snprintf(target, sizeof target, "page=%u", pdf->flow.page_number + 1);
    return cairo_pdf_surface_add_outline(cairo_get_target(pdf->flow.canvas->cr), parent, name,
                                         target, 0);
}

/* `follows` is the height of what must share the heading's page. */
static void set_heading(Pdf *pdf, const char *title, double follows)
{
    CpFlow *flow = &pdf->flow;
    cp_flow_reserve(flow, HEADING_HEIGHT + follows);
    pdf->section_bookmark = add_bookmark(pdf, CAIRO_PDF_OUTLINE_ROOT, title);
    cp_flow_text(flow, HEADING_FONT, 0, title);
    flow->y += 2;
    cp_canvas_rule(flow->canvas, cp_flow_box(flow, 0), CP_RULE, 1);
    flow->y += 8;
}

static void set_note_page(Pdf *pdf)
{
    CpFlow *flow = &pdf->flow;
    if (!pdf->options->note_pages)
        return;
    cp_flow_break(flow);
    cp_flow_text(flow, CP_FONT_CAPTION, 0, "Notes");
    while (flow->y + RULING < flow->page.bottom) {
        flow->y += RULING;
        cp_canvas_rule(flow->canvas, cp_flow_box(flow, 0), CP_RULE, 0.8);
    }
    cp_flow_break(flow);
}

/* A plot of lines gives a little, or grows to half a page, so that pages fill evenly. */
static double least_height(const Pdf *pdf, const CpChart *chart)
{
    double height = cp_figure_height(pdf->flow.canvas, chart, cp_flow_width(&pdf->flow));
    return fmin(height - (chart->kind == CP_CHART_LINES ? GIVE : 0),
                PAGE.bottom - PAGE.top - HEADING_HEIGHT);
}

static void set_chart(Pdf *pdf, const CpChart *chart)
{
    double height = least_height(pdf, chart);
    cp_flow_reserve(&pdf->flow, height);
    if (chart->kind == CP_CHART_LINES)
        height = fmin(fmax(height, HALF_PAGE), PAGE.bottom - pdf->flow.y);
    add_bookmark(pdf, pdf->section_bookmark, chart->title);
    cp_figure_draw(pdf->flow.canvas, chart, ++pdf->chart_number, cp_flow_box(&pdf->flow, height));
    pdf->flow.y += height + BLOCK_GAP;
    set_note_page(pdf);
}

static void set_block(Pdf *pdf, const CpBlock *block)
{
    CpFlow *flow = &pdf->flow;
    switch (block->kind) {
    case CP_BLOCK_TEXT:
        cp_flow_text(flow, CP_FONT_BODY, 0, block->text);
        break;
    case CP_BLOCK_FACTS:
        cp_flow_facts(flow, block->facts);
        break;
    case CP_BLOCK_FINDINGS:
        for (guint i = 0; i < block->findings->len; i++)
            cp_flow_finding(flow, block->findings->pdata[i]);
        break;
    case CP_BLOCK_TABLE:
        cp_flow_table(flow, block->table, CP_TABLE_ROOMY);
        break;
    case CP_BLOCK_CHART:
        set_chart(pdf, block->chart);
        break;
    case CP_BLOCK_WIDGET:
        cp_flow_text(flow, CP_FONT_ASIDE, 0, "The interactive view is in the HTML report.");
        break;
    }
    if (flow->y > flow->page.top)
        flow->y += BLOCK_GAP;
}

static void set_section(Pdf *pdf, const CpSection *section)
{
    const CpBlock *first = cp_section_block(section, 0);
    set_heading(pdf, section->title,
                first->kind == CP_BLOCK_CHART ? least_height(pdf, first->chart) : 110);
    for (guint i = 0; i < section->blocks->len; i++)
        set_block(pdf, cp_section_block(section, i));
}

static void set_data_tables(Pdf *pdf, const GPtrArray *charts)
{
    gboolean has_heading = FALSE;
    for (guint c = 0; c < charts->len; c++) {
        const CpChart *chart = charts->pdata[c];
        for (guint first = 0; chart->tabulate && first < chart->curves->len;
             first += CURVES_PER_TABLE) {
            if (!has_heading)
                set_heading(pdf, "Data", INFINITY);
            has_heading = TRUE;
            g_autofree char *title = g_strdup_printf("%u. %s", c + 1, chart->title);
            g_autoptr(CpTable) table = cp_chart_figures(chart, title, first, CURVES_PER_TABLE);
            cp_flow_table(&pdf->flow, table, CP_TABLE_DENSE);
            pdf->flow.y += BLOCK_GAP;
        }
    }
}

/* Charts of the same runs follow each other; their commands are given once. */
static gboolean have_same_commands(const CpChart *a, const CpChart *b)
{
    if (a->curves->len != b->curves->len)
        return FALSE;
    for (guint c = 0; c < a->curves->len; c++) {
        const CpCurve *left = a->curves->pdata[c], *right = b->curves->pdata[c];
        if (left->commands->len != right->commands->len || strcmp(left->label, right->label) != 0)
            return FALSE;
        for (guint i = 0; i < left->commands->len; i++)
            if (strcmp(left->commands->pdata[i], right->commands->pdata[i]) != 0)
                return FALSE;
    }
    return TRUE;
}

static gboolean has_commands(const CpChart *chart)
{
    for (guint c = 0; c < chart->curves->len; c++)
        if (((const CpCurve *)chart->curves->pdata[c])->commands->len > 0)
            return TRUE;
    return FALSE;
}

static void set_chart_commands(CpFlow *flow, const CpChart *chart)
{
    for (guint c = 0; c < chart->curves->len; c++) {
        const CpCurve *curve = chart->curves->pdata[c];
        if (curve->commands->len == 0)
            continue;
        cp_flow_reserve(flow, 30);
        cp_flow_text(flow, CP_FONT_SMALL, 0, curve->label);
        for (guint i = 0; i < curve->commands->len; i++)
            cp_flow_text(flow, CP_FONT_ASIDE, 14, curve->commands->pdata[i]);
    }
    flow->y += BLOCK_GAP;
}

static void set_commands(Pdf *pdf, const GPtrArray *charts)
{
    gboolean has_heading = FALSE;
    for (guint c = 0; c < charts->len; c++) {
        const CpChart *chart = charts->pdata[c];
        if (!has_commands(chart))
            continue;
        if (!has_heading)
            set_heading(pdf, "Commands", 200);
        has_heading = TRUE;
        g_autofree char *title = g_strdup_printf("%u. %s", c + 1, chart->title);
        cp_flow_reserve(&pdf->flow, 70);
        cp_flow_text(&pdf->flow, CP_FONT_CAPTION, 0, title);
        if (c + 1 == charts->len || !have_same_commands(chart, charts->pdata[c + 1]))
            set_chart_commands(&pdf->flow, chart);
    }
}

gboolean cp_draw_pdf(const CpDocument *document, const CpOutputOptions *options, FILE *out,
                     GError **error)
{
    g_autoptr(CpCanvas) canvas = cp_canvas_new();
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(cp_canvas_write, out, PAPER_WIDTH_PT, PAPER_HEIGHT_PT);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATOR, PACKAGE_STRING);
    cp_canvas_attach(canvas, surface, PAPER_WIDTH_PT / (PAGE.left + PAGE.right));
    Pdf pdf = {{canvas, PAGE, PAGE.top, .footer = document->title}, .options = options};

    cp_flow_text(&pdf.flow, TITLE_FONT, 0, document->title);
    pdf.flow.y += 6;
    if (document->verdict)
        cp_flow_verdict(&pdf.flow, document);
    pdf.flow.y += BLOCK_GAP;
    for (guint i = 0; i < document->sections->len; i++) {
        const CpSection *section = document->sections->pdata[i];
        if (section->blocks->len > 0)
            set_section(&pdf, section);
        if (i == 0)
            set_note_page(&pdf);
    }
    g_autoptr(GPtrArray) charts = cp_document_charts(document);
    if (options->data_tables)
        set_data_tables(&pdf, charts);
    if (options->commands)
        set_commands(&pdf, charts);
    cp_flow_break(&pdf.flow);
    return cp_canvas_finish(canvas, error);
}
