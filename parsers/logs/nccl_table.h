/* The table of nccl-tests and rccl-tests, in any layout. A row is printed in three goes (what is
 * measured, then each placement's figures), and other output may land between them. */
#pragma once
#include "parsers/logs/log.h"

enum { CP_NCCL_MOST_COLUMNS = 48, CP_NCCL_WORD_ROOM = 24 };

typedef struct {
    const struct CpNcclColumn *columns[CP_NCCL_MOST_COLUMNS];
    int count;        /* 0 where no table is open */
    int part_ends[3]; /* the column after the preamble, and after each half */
    int halves;
    gboolean in_place_only; /* set before the header */
    gboolean has_deviations;
    double us_per_unit;

    /* The row so far. */
    CpMeasurement preamble, figures[2];
    char dtype[CP_NCCL_WORD_ROOM], op[CP_NCCL_WORD_ROOM];
    int filled;
    gboolean interrupted;
    guint64 line;
} CpNcclTable;

/* Where the header begins, if the line is one. */
const char *cp_nccl_table_find_header(const char *line);

void cp_nccl_table_open(CpNcclTable *table, CpLog *log, char *header);
void cp_nccl_table_take_units(CpNcclTable *table, CpLog *log, const char *line);

/* A line that starts with a digit. */
void cp_nccl_table_take(CpNcclTable *table, CpLog *log, char *line);

/* Any other line, which may still hold a row's figures. */
void cp_nccl_table_take_other(CpNcclTable *table, CpLog *log, const char *line);

/* `at_footer`: the program went on after the last row, so that row is all there will be. */
void cp_nccl_table_close(CpNcclTable *table, CpLog *log, gboolean at_footer);
