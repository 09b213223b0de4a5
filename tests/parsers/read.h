/* Reads text as any input is read, and shows what came of it in a form that is easy to assert. */
#pragma once
#include "results/set.h"

typedef struct {
    CpResults *results;
    char *messages; /* each ends with a newline */
    gboolean whole;
} CpRead;

/* The text is named "in". */
CpRead cp_test_read(const char *text, gssize length);
void cp_test_read_clear(CpRead *read);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpRead, cp_test_read_clear)

/* A line for each record, of the cells that `names` lists with blanks between; "-" is empty. */
char *cp_test_show(const CpResults *results, const char *names);

/* A file of tests/fixtures/logs. */
char *cp_test_fixture(const char *name);

/* The same, with each `old` replaced. There must be one. */
char *cp_test_edited(const char *name, const char *old, const char *replacement);

/* Takes `text`. Asserts its records and, unless NULL, its messages. */
void cp_test_expect(char *text, const char *names, const char *records, const char *messages);
