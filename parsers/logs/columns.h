/* A plain table of numbers, one row a line, as OSU and IMB print them. */
#pragma once
#include "parsers/logs/log.h"

enum { CP_COLUMNS_MOST = 32 };

typedef struct {
    const char *title;  /* without blanks; NULL ends a list */
    const char *column; /* of a row; "verdict" is Pass or Fail */
    double scale;       /* to our unit; 0 for a whole number or a text */
} CpColumnTitle;

typedef struct {
    const CpColumnTitle *titles[CP_COLUMNS_MOST]; /* NULL for one that we have no use for */
    int count;                                    /* 0 where no table is open */
    int last_decimals;                            /* of the last word of the row above */
    gint64 last_size;
    char fragment[20]; /* the digits that began the last line, if that was no row */
} CpColumns;

/* Titles may hold blanks. Names a table whose figures are in no known unit, and leaves it shut. */
void cp_columns_open(CpColumns *table, CpLog *log, const char *header, const CpColumnTitle *known);

/* FALSE if the line is no row. One that seems meant for a row is named, also without a table. */
gboolean cp_columns_read(CpColumns *table, CpLog *log, char *line, CpMeasurement *row);
