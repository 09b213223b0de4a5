#include "config.h"
#include "report/draw/flow.h"

enum { PADDING = 5, CELL_LINES = 12 };
#define SMALLEST_FONT 5.5

typedef struct {
    double least, natural; /* widths: without breaking a word, and without breaking a line */
    double left, width;
    gboolean is_numeric;
} Column;

typedef struct {
    CpFlow *flow;
    const CpTable *table;
    Column *columns;
    guint count;
    CpFont font, heading_font;
    double right, row_gap;
} Grid;

/* A very long word, such as a path, may be broken. */
static double widest_word(CpCanvas *canvas, CpFont font, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    double widest = 0;
    for (char **word = words; *word; word++)
        widest = fmax(widest, cp_text_width(canvas, font, *word));
    return fmin(widest, 16 * font.size);
}

static void measure_column(const Grid *grid, guint index)
{
    CpCanvas *canvas = grid->flow->canvas;
    Column *column = &grid->columns[index];
    const char *heading = grid->table->headings->pdata[index];
    column->least = widest_word(canvas, grid->heading_font, heading);
    column->natural = cp_text_width(canvas, grid->heading_font, heading);
    for (guint row = 0; row < cp_table_rows(grid->table); row++) {
        const CpCell *cell = cp_table_cell(grid->table, row, index);
        double width = cp_text_width(canvas, grid->font, cell->text);
        column->is_numeric |= !isnan(cell->value);
        column->natural = fmax(column->natural, width);
        if (width > column->least)
            column->least = isnan(cell->value)
                                ? fmax(column->least, widest_word(canvas, grid->font, cell->text))
                                : width;
    }
    /* Let a heading wrap before the words under it do. */
    if (column->is_numeric)
        column->natural = fmin(column->natural, fmax(column->least, 9 * grid->font.size));
}

static void lay_out(Grid *grid)
{
    double least = 0, natural = 0, room = cp_flow_width(grid->flow) - 2.0 * PADDING * grid->count;
    for (guint i = 0; i < grid->count; i++) {
        measure_column(grid, i);
        least += grid->columns[i].least;
        natural += grid->columns[i].natural;
    }
    double shrink = least > room ? room / least : 1;
    double slack = natural > least ? CLAMP((room - least) / (natural - least), 0, 1) : 0;
    grid->font.size = grid->heading_font.size = fmax(grid->font.size * shrink, SMALLEST_FONT);
    grid->right = grid->flow->page.left;
    for (guint i = 0; i < grid->count; i++) {
        Column *column = &grid->columns[i];
        column->left = grid->right + PADDING;
        column->width = (column->least + slack * (column->natural - column->least)) * shrink;
        grid->right = column->left + column->width + PADDING;
    }
}

/* Row -1 holds the headings. */
static const char *text_at(const Grid *grid, int row, guint column)
{
    return row < 0 ? grid->table->headings->pdata[column]
                   : cp_table_cell(grid->table, (guint)row, column)->text;
}

static double row_height(const Grid *grid, int row)
{
    CpFont font = row < 0 ? grid->heading_font : grid->font;
    double height = cp_font_leading(font);
    for (guint i = 0; i < grid->count; i++)
        height = fmax(height, cp_text_height(grid->flow->canvas, font, text_at(grid, row, i),
                                             grid->columns[i].width, CELL_LINES));
    return height + grid->row_gap;
}

static void draw_row(const Grid *grid, int row, double height)
{
    CpFlow *flow = grid->flow;
    CpFont font = row < 0 ? grid->heading_font : grid->font;
    CpBox box = {flow->page.left, flow->y, grid->right, flow->y + height};
    CpSeverity severity =
        row < 0 ? CP_SEVERITY_NOTE : g_array_index(grid->table->severities, CpSeverity, row);
    if (severity != CP_SEVERITY_NOTE) {
        font.rgb = cp_severity_tone(severity);
        cp_canvas_fill(flow->canvas, box, cp_severity_tint(severity));
    } else if (row % 2) {
        cp_canvas_fill(flow->canvas, box, row < 0 ? CP_RULE : CP_WASH);
    }
    for (guint i = 0; i < grid->count; i++) {
        const Column *column = &grid->columns[i];
        double align = column->is_numeric ? CP_ALIGN_RIGHT : CP_ALIGN_LEFT;
        g_autoptr(GPtrArray) lines =
            cp_text_wrap(flow->canvas, font, text_at(grid, row, i), column->width, CELL_LINES);
        for (guint line = 0; line < lines->len; line++)
            cp_text_queue(flow->canvas, font, column->left + align * column->width,
                          flow->y + grid->row_gap / 2.0 + (line + 0.5) * cp_font_leading(font),
                          align, lines->pdata[line]);
    }
    cp_text_flush(flow->canvas, font);
    flow->y += height;
}

void cp_flow_table(CpFlow *flow, const CpTable *table, CpTableStyle style)
{
    gboolean is_dense = style == CP_TABLE_DENSE;
    double size = is_dense ? 7.5 : 8.5;
    g_autofree Column *columns = g_new0(Column, table->headings->len);
    Grid grid = {flow,
                 table,
                 columns,
                 table->headings->len,
                 .font = {size, CP_INK, FALSE},
                 .heading_font = {size, CP_INK, TRUE},
                 .row_gap = is_dense ? 0 : 4};
    lay_out(&grid);

    double heading_height = row_height(&grid, -1);
    cp_flow_reserve(flow, heading_height + 30 +
                              (is_dense ? cp_table_rows(table) * cp_font_leading(grid.font) : 50));
    cp_flow_text(flow, CP_FONT_CAPTION, 0, table->title);
    flow->y += 3;
    draw_row(&grid, -1, heading_height);
    for (int row = 0; row < (int)cp_table_rows(table); row++) {
        double height = row_height(&grid, row);
        if (cp_flow_reserve(flow, height))
            draw_row(&grid, -1, heading_height);
        draw_row(&grid, row, height);
    }
    flow->y += 3;
    if (table->note)
        cp_flow_text(flow, CP_FONT_ASIDE, 0, table->note);
}
