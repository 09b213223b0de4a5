/* Labels that a report adds to those of the data, and the wording of both. */
#pragma once
#include "analysis/labels.h"

/* A mark's value is shown as it is, wherever its curve is named. */
#define CP_MARK_ENDING "report.ending" /* of runs that did not pass */
#define CP_MARK_POOL "report.pool"
#define CP_MARK_RUN "report.run"
#define CP_MARK_SIDE "report.side"
#define CP_MARK_SIZE "report.size"
#define CP_MARK_SPREAD "report.spread" /* ranks a node */

/* Starts the pool mark of the slowest among many places. */
#define CP_MARK_SLOWEST_PREFIX "slowest: "

gboolean cp_label_is_mark(const char *name);

/* Like cp_labels_describe. The caller frees the result. */
char *cp_marks_describe(const CpLabels *labels);

/* The same, but a single process's copies have no scale worth naming. */
char *cp_marks_describe_subject(const CpLabels *labels);

gboolean cp_labels_are_of_copy(const CpLabels *labels);

/* A filter whose data is the names to leave out, ending with NULL. */
gboolean cp_label_is_not_among(const char *name, gconstpointer names);

#define CP_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline const char *cp_plural(gsize count)
{
    return count == 1 ? "" : "s";
}
