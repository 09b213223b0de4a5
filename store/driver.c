#include "config.h"
#include "store/driver.h"

#include "results/number.h"

enum { BLOCK_BYTES = 32 << 10 };

gboolean cp_driver_append_plain(GString *out, const CpColumn *column, const void *record,
                                const char *null)
{
    if (cp_column_is_empty(column, record)) {
        g_string_append(out, null);
        return TRUE;
    }
    if (column->type == CP_COLUMN_TEXT)
        return FALSE;
    char number[CP_NUMBER_ROOM];
    const char *end = column->type == CP_COLUMN_INTEGER
                          ? cp_number_write_integer(number, CP_CELL_INTEGER(record, column))
                          : cp_number_write_real(number, CP_CELL_REAL(record, column));
    g_string_append_len(out, number, end - number);
    return TRUE;
}

static void append_escaped(GString *out, const char *text)
{
    for (;; text++) {
        gsize length = strcspn(text, "\\\t\n\r");
        g_string_append_len(out, text, (gssize)length);
        text += length;
        if (!*text)
            return;
        g_string_append(out, *text == '\\'   ? "\\\\"
                             : *text == '\t' ? "\\t"
                             : *text == '\n' ? "\\n"
                                             : "\\r");
    }
}

void cp_driver_write_lines(GString *out, const CpLoad *load, gsize *next)
{
    for (g_string_truncate(out, 0); *next < load->count && out->len < BLOCK_BYTES; ++*next) {
        const char *record = load->records + *next * load->record_bytes;
        for (guint c = 0; c < load->column_count; c++) {
            if (!cp_driver_append_plain(out, &load->columns[c], record, "\\N"))
                append_escaped(out, CP_CELL_TEXT(record, &load->columns[c]));
            g_string_append_c(out, c + 1 < load->column_count ? '\t' : '\n');
        }
    }
}
