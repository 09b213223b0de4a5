#include "config.h"
#include "report/draw/figure.h"

#include "report/draw/plot.h"
#include "report/reduce.h"

enum { TITLE_LINES = 3, NOTE_LINES = 5, NUMBER_WIDTH = 40 };
enum { INDENT = 46, SWATCH_WIDTH = 22, TEXT_START = 27, COLUMN_GAP = 16, MAX_COLUMNS = 4 };
enum { MAX_ENTRIES = CP_CHART_MAX_CURVES + 8 };

static const CpPainter *const painters[] = {
    [CP_CHART_LINES] = &cp_lines_painter,
    [CP_CHART_BARS] = &cp_bars_painter,
    [CP_CHART_HEAT] = &cp_heat_painter,
};

typedef struct {
    const CpCurve *curve; /* NULL for a reference line */
    const char *label;
    char figure[64];
} Entry;

typedef struct {
    Entry entries[MAX_ENTRIES];
    guint count, rows, lines_per_entry;
    double label_width, column_width, row_height;
} Legend;

static void list_entries(Legend *legend, const CpChart *chart)
{
    gboolean is_plain = chart->kind == CP_CHART_BARS && chart->curves->len == 1;
    legend->count = 0;
    for (guint i = 0; i < chart->curves->len && legend->count < MAX_ENTRIES && !is_plain; i++) {
        const CpCurve *curve = chart->curves->pdata[i];
        const CpPoint *peak = chart->label_peaks ? cp_curve_peak(curve) : NULL;
        Entry *entry = &legend->entries[legend->count++];
        *entry = (Entry){.curve = curve, .label = curve->label};
        if (peak)
            g_snprintf(entry->figure, sizeof entry->figure, "peak %s",
                       cp_value_format(chart->y.scale, peak->y).text);
    }
    for (guint i = 0; i < chart->references->len && legend->count < MAX_ENTRIES; i++) {
        const CpReference *reference = &g_array_index(chart->references, CpReference, i);
        Entry *entry = &legend->entries[legend->count++];
        *entry = (Entry){.label = reference->label};
        g_strlcpy(entry->figure, cp_value_format(chart->y.scale, reference->value).text,
                  sizeof entry->figure);
    }
}

/* As many columns as the longest entry allows; one that is too long for the page wraps. */
static void lay_out_legend(Legend *legend, CpCanvas *canvas, const CpChart *chart, double width)
{
    list_entries(legend, chart);
    double label_width = 0, figure_width = 0;
    for (guint i = 0; i < legend->count; i++) {
        const Entry *entry = &legend->entries[i];
        label_width = fmax(label_width, cp_text_width(canvas, CP_FONT_SMALL, entry->label));
        figure_width = fmax(figure_width, cp_text_width(canvas, CP_FONT_ASIDE, entry->figure));
    }
    double fixed = TEXT_START + (figure_width > 0 ? figure_width + 8 : 0);
    double room = width - INDENT;
    legend->label_width = fmin(label_width, room - fixed);
    legend->column_width = fixed + legend->label_width + COLUMN_GAP;
    guint columns = CLAMP((guint)((room + COLUMN_GAP) / legend->column_width), 1, MAX_COLUMNS);
    legend->rows = (legend->count + columns - 1) / columns;
    legend->lines_per_entry = label_width <= legend->label_width ? 1 : legend->count > 12 ? 2 : 4;
    legend->row_height = 0;
    for (guint i = 0; i < legend->count; i++)
        legend->row_height =
            fmax(legend->row_height, cp_text_height(canvas, CP_FONT_SMALL, legend->entries[i].label,
                                                    legend->label_width, legend->lines_per_entry));
}

static void draw_legend(const Legend *legend, CpCanvas *canvas, const CpChart *chart, CpBox box)
{
    for (guint i = 0; i < legend->count; i++) {
        const Entry *entry = &legend->entries[i];
        guint column = i / legend->rows, row = i % legend->rows;
        double left = box.left + INDENT + column * legend->column_width;
        double top = box.top + row * legend->row_height,
               y = top + cp_font_leading(CP_FONT_SMALL) / 2;
        CpBox swatch = {left, y, left + SWATCH_WIDTH, y};
        if (!entry->curve)
            cp_plot_reference(canvas, swatch);
        else if (chart->kind == CP_CHART_BARS)
            cp_canvas_fill(canvas, (CpBox){swatch.right - 9, y - 4.5, swatch.right, y + 4.5},
                           entry->curve->rgb);
        else
            cp_plot_swatch(canvas, entry->curve, swatch);
        CpBox text = {left + TEXT_START, top, left + TEXT_START + legend->label_width, top};
        cp_text_paragraph(canvas, CP_FONT_SMALL, text, legend->lines_per_entry, entry->label);
        cp_text_draw(canvas, CP_FONT_ASIDE, text.right + 8, y, CP_ALIGN_LEFT, entry->figure);
    }
}

double cp_figure_height(CpCanvas *canvas, const CpChart *chart, double width)
{
    Legend legend;
    lay_out_legend(&legend, canvas, chart, width);
    g_autofree char *note = cp_reduce_note(chart);
    return cp_text_height(canvas, CP_FONT_CAPTION, chart->title, width - NUMBER_WIDTH,
                          TITLE_LINES) +
           cp_text_height(canvas, CP_FONT_ASIDE, note, width, NOTE_LINES) +
           painters[chart->kind]->height(canvas, chart, width) + legend.rows * legend.row_height;
}

void cp_figure_draw(CpCanvas *canvas, const CpChart *chart, guint number, CpBox box)
{
    g_autofree char *title =
        number ? g_strdup_printf("%u. %s", number, chart->title) : g_strdup(chart->title);
    g_autofree char *note = cp_reduce_note(chart);
    box.top += cp_text_paragraph(canvas, CP_FONT_CAPTION, box, TITLE_LINES, title);
    box.top += cp_text_paragraph(canvas, CP_FONT_ASIDE, box, NOTE_LINES, note);

    Legend legend;
    lay_out_legend(&legend, canvas, chart, box.right - box.left);
    const CpPainter *painter = painters[chart->kind];
    CpBox plot = box;
    plot.bottom = chart->kind == CP_CHART_LINES
                      ? fmax(box.bottom - legend.rows * legend.row_height, box.top + 120)
                      : box.top + painter->height(canvas, chart, box.right - box.left);
    painter->draw(canvas, chart, plot);
    box.top = plot.bottom;
    draw_legend(&legend, canvas, chart, box);
}
