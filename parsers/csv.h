/* CSV as programs write it and as spreadsheets save it again: any of , ; tab and | between cells,
 * title rows and blank rows, and numbers with a decimal comma or with their thousands grouped. */
#pragma once
#include "parsers/reading.h"
#include "parsers/text.h"

/* Whether these cells, trimmed and in lower case, are the header. Ends with NULL. */
typedef gboolean CpCsvIsHeader(const char *const *names);

typedef struct {
    /* The header, as it was written and in lower case with '_' for blanks. */
    GPtrArray *titles, *names;
    guint headers; /* so far: files that were joined have several */
    /* The current row: a cell for each name, which is NULL if empty. */
    GPtrArray *cells;
    guint64 line;

    /* Private. */
    CpText *text;
    CpReading *reading;
    CpCsvIsHeader *is_header;
    GString *bytes;
    GArray *starts;
    char separator, decimal_mark;
    gboolean quotes_all, said_not_utf8;
} CpCsv;

gboolean cp_csv_recognise(const char *head, CpCsvIsHeader *is_header);

CpCsv *cp_csv_new(CpText *text, CpReading *reading, CpCsvIsHeader *is_header);
void cp_csv_free(CpCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpCsv, cp_csv_free)

/* Moves to the next row. Those that do not fit the header are named, and mark `run`, which
 * is that of the row above or NULL. */
gboolean cp_csv_next(CpCsv *csv, CpRun *run);

/* Lets a cell that holds a number show which decimal mark the file uses. */
void cp_csv_learn_decimal_mark(CpCsv *csv, guint index);

/* Puts cell `index` into a column of `record`. If it does not fit, says why and returns FALSE. */
gboolean cp_csv_get(CpCsv *csv, guint index, const CpColumn *column, void *record);
