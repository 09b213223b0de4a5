/* A table that an analysis hands to the terminal, to Markdown or to a report. */
#pragma once
#include <stdio.h>

#include "analysis/finding.h"

typedef struct {
    const char *text; /* valid UTF-8, without control characters */
    double value;     /* what it sorts by; NAN for plain text. Numbers align to the right. */
} CpCell;

typedef struct {
    const char *title;
    const char *note;    /* a line under the table, or NULL */
    GPtrArray *headings; /* of texts, one for each column */
    GArray *cells;       /* of CpCell, row after row */
    GArray *severities;  /* of CpSeverity, one for each row; a plain row is a note */
    GStringChunk *texts;
} CpTable;

/* The headings end with NULL. A table copies every text that it is given. */
CpTable *cp_table_new(const char *title, ...) G_GNUC_NULL_TERMINATED;
CpTable *cp_table_copy(const CpTable *table);
void cp_table_free(CpTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpTable, cp_table_free)

/* An array that owns tables. */
GPtrArray *cp_tables_new(void);

void cp_table_add_heading(CpTable *table, const char *heading); /* before the first row */
void cp_table_set_note(CpTable *table, const char *note);

/* Starts a row of empty cells, which the next four fill from the left. */
void cp_table_add_row(CpTable *table, CpSeverity severity);
void cp_table_add_text(CpTable *table, const char *text); /* NULL leaves the cell empty */
void cp_table_add_cell(CpTable *table, double value, const char *format, ...) G_GNUC_PRINTF(3, 4);
void cp_table_add_number(CpTable *table, double value); /* to about 4 digits; NAN stays empty */
void cp_table_add_size(CpTable *table, gint64 bytes);   /* a negative one stays empty */

static inline guint cp_table_rows(const CpTable *table)
{
    return table->severities->len;
}

const CpCell *cp_table_cell(const CpTable *table, guint row, guint column);

void cp_table_print(const CpTable *table, FILE *out);
void cp_table_print_markdown(const CpTable *table, FILE *out);

/* Writes `text` so that Markdown shows it as it is, on one line. */
void cp_markdown_print_text(const char *text, FILE *out);
