#include "config.h"
#include "analysis/table.h"

#include <math.h>

#include "core/bytes.h"

static const char *keep_text(CpTable *table, const char *text)
{
    g_autofree char *line = cp_printable(text);
    return g_string_chunk_insert(table->texts, line);
}

CpTable *cp_table_new(const char *title, ...)
{
    CpTable *table = g_new0(CpTable, 1);
    table->headings = g_ptr_array_new();
    table->cells = g_array_new(FALSE, FALSE, sizeof(CpCell));
    table->severities = g_array_new(FALSE, FALSE, sizeof(CpSeverity));
    table->texts = g_string_chunk_new(1024);
    table->title = keep_text(table, title);

    va_list headings;
    va_start(headings, title);
    for (const char *heading; (heading = va_arg(headings, const char *));)
        cp_table_add_heading(table, heading);
    va_end(headings);
    return table;
}

void cp_table_free(CpTable *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->headings);
    g_array_unref(table->cells);
    g_array_unref(table->severities);
    g_string_chunk_free(table->texts);
    g_free(table);
}

GPtrArray *cp_tables_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cp_table_free);
}

void cp_table_add_heading(CpTable *table, const char *heading)
{
    g_ptr_array_add(table->headings, (gpointer)keep_text(table, heading));
}

void cp_table_set_note(CpTable *table, const char *note)
{
    table->note = keep_text(table, note);
}

static const CpCell empty_cell = {"", NAN};

void cp_table_add_row(CpTable *table, CpSeverity severity)
{
    while (table->cells->len < cp_table_rows(table) * table->headings->len)
        g_array_append_val(table->cells, empty_cell);
    g_array_append_val(table->severities, severity);
}

static void append_cell(CpTable *table, const char *text, double value)
{
    g_assert(table->cells->len < cp_table_rows(table) * table->headings->len);
    CpCell cell = {text ? keep_text(table, text) : "", value};
    g_array_append_val(table->cells, cell);
}

void cp_table_add_text(CpTable *table, const char *text)
{
    append_cell(table, text, NAN);
}

void cp_table_add_cell(CpTable *table, double value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    append_cell(table, text, value);
}

void cp_table_add_number(CpTable *table, double value)
{
    double size = fabs(value);
    int decimals = size >= 1000 || size == 0 ? 0 : size >= 100 ? 1 : size >= 10 ? 2 : 3;
    if (!isfinite(value))
        append_cell(table, NULL, NAN);
    else if (size > 0 && size < 0.1)
        cp_table_add_cell(table, value, "%.3g", value);
    else
        cp_table_add_cell(table, value, "%.*f", decimals, value);
}

void cp_table_add_size(CpTable *table, gint64 bytes)
{
    if (bytes < 0)
        append_cell(table, NULL, NAN);
    else
        append_cell(table, cp_bytes_format(bytes).text, (double)bytes);
}

CpTable *cp_table_copy(const CpTable *table)
{
    CpTable *copy = cp_table_new(table->title, NULL);
    for (guint c = 0; c < table->headings->len; c++)
        cp_table_add_heading(copy, table->headings->pdata[c]);
    if (table->note)
        cp_table_set_note(copy, table->note);
    g_array_append_vals(copy->severities, table->severities->data, table->severities->len);
    for (guint i = 0; i < table->cells->len; i++) {
        const CpCell *cell = &g_array_index(table->cells, CpCell, i);
        append_cell(copy, cell->text, cell->value);
    }
    return copy;
}

const CpCell *cp_table_cell(const CpTable *table, guint row, guint column)
{
    guint index = row * table->headings->len + column;
    return index < table->cells->len ? &g_array_index(table->cells, CpCell, index) : &empty_cell;
}

typedef struct {
    glong width;
    gboolean numeric;
} Column;

static Column *measure_columns(const CpTable *table)
{
    Column *columns = g_new0(Column, table->headings->len);
    for (guint c = 0; c < table->headings->len; c++) {
        columns[c].width = g_utf8_strlen(table->headings->pdata[c], -1);
        for (guint r = 0; r < cp_table_rows(table); r++) {
            const CpCell *cell = cp_table_cell(table, r, c);
            columns[c].width = MAX(columns[c].width, g_utf8_strlen(cell->text, -1));
            columns[c].numeric |= !isnan(cell->value);
        }
    }
    return columns;
}

/* Line 0 holds the headings. */
static const char *text_at(const CpTable *table, guint line, guint column)
{
    return line ? cp_table_cell(table, line - 1, column)->text : table->headings->pdata[column];
}

void cp_table_print(const CpTable *table, FILE *out)
{
    g_autofree Column *columns = measure_columns(table);
    g_autoptr(GString) text = g_string_new(NULL);
    if (*table->title)
        fprintf(out, "%s\n", table->title);
    for (guint line = 0; line <= cp_table_rows(table); line++) {
        g_string_truncate(text, 0);
        for (guint c = 0; c < table->headings->len; c++) {
            const char *cell = text_at(table, line, c);
            int padding = (int)(columns[c].width - g_utf8_strlen(cell, -1));
            int before = columns[c].numeric ? padding : 0;
            g_string_append_printf(text, "  %*s%s%*s", before, "", cell, padding - before, "");
        }
        fprintf(out, "%s\n", g_strchomp(text->str));
    }
    if (table->note)
        fprintf(out, "  %s\n", table->note);
}

void cp_markdown_print_text(const char *text, FILE *out)
{
    for (const char *c = text; *c; c++) {
        gboolean inside_word = c > text && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (strchr("\\`*[]<>|&~$#", *c) || (*c == '_' && !inside_word))
            fputc('\\', out);
        fputc(g_ascii_iscntrl(*c) ? ' ' : *c, out);
    }
}

void cp_table_print_markdown(const CpTable *table, FILE *out)
{
    g_autofree Column *columns = measure_columns(table);
    if (*table->title) {
        fputs("### ", out);
        cp_markdown_print_text(table->title, out);
        fputs("\n\n", out);
    }
    for (guint line = 0; line <= cp_table_rows(table); line++) {
        for (guint c = 0; c < table->headings->len; c++) {
            fputs("| ", out);
            cp_markdown_print_text(text_at(table, line, c), out);
            fputc(' ', out);
        }
        fputs("|\n", out);
        for (guint c = 0; line == 0 && c < table->headings->len; c++)
            fputs(columns[c].numeric ? "|--:" : "|---", out);
        fputs(line == 0 ? "|\n" : "", out);
    }
    if (table->note) {
        fputc('\n', out);
        cp_markdown_print_text(table->note, out);
        fputc('\n', out);
    }
}
