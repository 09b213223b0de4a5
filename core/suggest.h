/* "Did you mean": the nearest valid name to a mistyped one. */
#pragma once

/* Start with {.typed = word}, offer every valid name, and read `nearest`. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL until a name is offered; ties go to the first */
    int distance;        /* edits from `typed` to `nearest`, ignoring case */
} CpSuggestion;

void cp_suggest_offer(CpSuggestion *suggestion, const char *name);

/* The nearest of `names`, which ends with NULL. */
const char *cp_suggest_among(const char *typed, const char *const *names);
