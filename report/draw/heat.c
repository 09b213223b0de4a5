#include "config.h"
#include "report/draw/plot.h"

#include "report/reduce.h"

enum { NAME_WIDTH = 120, KEY_WIDTH = 84, KEY_HEIGHT = 150, LABEL_PITCH = 11 };
enum { MAX_SQUARE = 48, MAX_GRID_HEIGHT = 500, MIN_WIDTH_FOR_VALUES = 38 };

typedef struct {
    CpHeatGrid grid;
    double square_width, square_height;
    double names_left, names_below;
} Layout;

static Layout lay_out(CpCanvas *canvas, const CpChart *chart, double width)
{
    Layout layout = {
        .grid = cp_reduce_heat(chart),
        .names_left = cp_plot_widest_name(canvas, chart->rows, NAME_WIDTH) + 22,
        .names_below = cp_plot_widest_name(canvas, chart->columns, NAME_WIDTH) + 24,
    };
    layout.square_width =
        fmin(MAX_SQUARE, (width - layout.names_left - KEY_WIDTH) / layout.grid.columns);
    layout.square_height = fmin((double)MAX_GRID_HEIGHT / layout.grid.rows,
                                CLAMP(layout.square_width, LABEL_PITCH, 26));
    return layout;
}

static double height(CpCanvas *canvas, const CpChart *chart, double width)
{
    Layout layout = lay_out(canvas, chart, width);
    g_free(layout.grid.worst);
    return 8 + fmax(KEY_HEIGHT + 8, layout.grid.rows * layout.square_height + layout.names_below);
}

static void outline(CpCanvas *canvas, CpBox box)
{
    cp_canvas_colour(canvas, CP_EDGE, 1);
    cairo_set_line_width(canvas->cr, 0.6);
    cairo_rectangle(canvas->cr, box.left, box.top, box.right - box.left, box.bottom - box.top);
    cairo_stroke(canvas->cr);
}

/* A path for each shade: neighbours in one path show no seam, and the file stays small. */
static void draw_squares(CpCanvas *canvas, const CpChart *chart, const Layout *layout,
                         const CpRuler *values, CpBox area)
{
    const CpHeatGrid *grid = &layout->grid;
    guint count = grid->rows * grid->columns;
    g_autofree guint8 *shades = g_malloc0(count);
    for (guint i = 0; i < count; i++)
        shades[i] = grid->worst[i] ? cp_heat_shade(values, grid->worst[i]->value) : CP_HEAT_SHADES;

    cairo_set_antialias(canvas->cr, CAIRO_ANTIALIAS_NONE);
    for (guint shade = 0; shade < CP_HEAT_SHADES; shade++) {
        for (guint row = 0, i = 0; row < grid->rows; row++)
            for (guint column = 0; column < grid->columns; column++)
                if (shades[i++] == shade)
                    cairo_rectangle(canvas->cr, area.left + column * layout->square_width,
                                    area.top + row * layout->square_height, layout->square_width,
                                    layout->square_height);
        cp_canvas_colour(canvas, cp_heat_rgb(chart, shade), 1);
        cairo_fill(canvas->cr);
    }
    cairo_set_antialias(canvas->cr, CAIRO_ANTIALIAS_DEFAULT);
    outline(canvas, area);
}

static void draw_values(CpCanvas *canvas, const CpChart *chart, const Layout *layout,
                        const CpRuler *values, CpBox area)
{
    for (guint i = 0; i < layout->grid.rows * layout->grid.columns; i++) {
        const CpHeatCell *cell = layout->grid.worst[i];
        if (!cell)
            continue;
        guint green = cp_heat_rgb(chart, cp_heat_shade(values, cell->value)) >> 8 & 0xff;
        cp_text_draw(canvas, (CpFont){8.5, green < 0x80 ? CP_WHITE : CP_INK, FALSE},
                     area.left + (cell->column + 0.5) * layout->square_width,
                     area.top + (cell->row + 0.5) * layout->square_height, CP_ALIGN_CENTRE,
                     cp_value_format(chart->y.scale, cell->value).text);
    }
}

static void draw_names(CpCanvas *canvas, const CpChart *chart, const Layout *layout, CpBox area)
{
    guint step = layout->grid.step;
    for (guint row = 0; row * step < chart->rows->len;
         row += (guint)ceil(LABEL_PITCH / layout->square_height)) {
        g_autofree char *name = cp_text_shorten(canvas, CP_FONT_ASIDE,
                                                chart->rows->pdata[(gsize)row * step], NAME_WIDTH);
        cp_text_draw(canvas, CP_FONT_ASIDE, area.left - 4,
                     area.top + (row + 0.5) * layout->square_height, CP_ALIGN_RIGHT, name);
    }
    for (guint column = 0; column * step < chart->columns->len;
         column += (guint)ceil(LABEL_PITCH / layout->square_width)) {
        g_autofree char *name = cp_text_shorten(
            canvas, CP_FONT_ASIDE, chart->columns->pdata[(gsize)column * step], NAME_WIDTH);
        cp_text_draw_upright(canvas, CP_FONT_ASIDE,
                             area.left + (column + 0.5) * layout->square_width, area.bottom + 4,
                             CP_ALIGN_RIGHT, name);
    }
    cp_text_draw_upright(canvas, CP_FONT_SMALL, area.left - layout->names_left + 5,
                         (area.top + area.bottom) / 2, CP_ALIGN_CENTRE, chart->row_title);
    cp_text_draw(canvas, CP_FONT_SMALL, (area.left + area.right) / 2,
                 area.bottom + layout->names_below - 8, CP_ALIGN_CENTRE, chart->x.label);
}

static void draw_key(CpCanvas *canvas, const CpChart *chart, const CpRuler *values, CpBox key)
{
    for (guint shade = 0; shade < CP_HEAT_SHADES; shade++) {
        CpBox rest = key;
        rest.bottom -= (key.bottom - key.top) * shade / CP_HEAT_SHADES;
        cp_canvas_fill(canvas, rest, cp_heat_rgb(chart, shade));
    }
    outline(canvas, key);
    int stride = cp_plot_tick_stride(canvas, values, key.bottom - key.top, TRUE);
    for (guint i = 0; i < values->tick_count; i++)
        if (values->ticks[i].number % stride == 0)
            cp_text_draw(canvas, CP_FONT_ASIDE, key.right + 4,
                         cp_plot_y(values, key, values->ticks[i].value), CP_ALIGN_LEFT,
                         values->ticks[i].label);
    g_autofree char *title = cp_axis_title(&chart->y);
    cp_text_draw_upright(canvas, CP_FONT_SMALL,
                         key.right + 14 + cp_plot_widest_tick(canvas, values),
                         (key.top + key.bottom) / 2, CP_ALIGN_CENTRE, title);
}

static void draw(CpCanvas *canvas, const CpChart *chart, CpBox box)
{
    Layout layout = lay_out(canvas, chart, box.right - box.left);
    CpRuler values;
    cp_ruler_fit_y(&values, chart);
    CpBox area = {.left = box.left + layout.names_left, .top = box.top + 8};
    area.right = area.left + layout.grid.columns * layout.square_width;
    area.bottom = area.top + layout.grid.rows * layout.square_height;

    draw_squares(canvas, chart, &layout, &values, area);
    if (layout.square_width >= MIN_WIDTH_FOR_VALUES && layout.square_height >= LABEL_PITCH)
        draw_values(canvas, chart, &layout, &values, area);
    draw_names(canvas, chart, &layout, area);
    draw_key(canvas, chart, &values,
             (CpBox){area.right + 16, area.top, area.right + 26, area.top + KEY_HEIGHT});
    g_free(layout.grid.worst);
}

const CpPainter cp_heat_painter = {height, draw};
