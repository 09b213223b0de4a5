/* All that an analysis has to show, and its forms as text. */
#pragma once
#include "analysis/labels.h"
#include "analysis/table.h"

typedef struct {
    const char *title;
    char *summary;        /* the answer, in a sentence or two */
    CpFindings *findings; /* a failure among these or the items fails the command */
    CpFindings *items;    /* what the tables show, one by one, for JUnit; JSON lists the failures */
    GPtrArray *tables;    /* of CpTable */
    json_t *details;      /* an object; its members join "findings" in JSON */
    gboolean ends_with_table; /* on a terminal, the last table follows the findings */
} CpOutcome;

CpOutcome *cp_outcome_new(const char *title); /* borrows the title */
void cp_outcome_free(CpOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpOutcome, cp_outcome_free)

/* Whether no finding and no item is a failure. */
gboolean cp_outcome_passed(const CpOutcome *outcome);

/* Takes the table, and drops it if it has no rows. */
void cp_outcome_add_table(CpOutcome *outcome, CpTable *table);

/* Each sets a member of a JSON object, unless the value is NULL, not finite or CP_NO_INTEGER. */
void cp_json_set_text(json_t *object, const char *key, const char *value);
void cp_json_set_real(json_t *object, const char *key, double value);
void cp_json_set_integer(json_t *object, const char *key, gint64 value);

/* Sets the member "labels" to an object of texts. */
void cp_json_set_labels(json_t *object, const CpLabels *labels);

void cp_outcome_print(const CpOutcome *outcome, FILE *out);
void cp_outcome_print_markdown(const CpOutcome *outcome, FILE *out);
void cp_outcome_print_junit(const CpOutcome *outcome, FILE *out);
void cp_outcome_print_json(const CpOutcome *outcome, FILE *out);
