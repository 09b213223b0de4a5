/* One thing that an analysis has to say. Every command and report shows findings the same way. */
#pragma once
#include <glib.h>
#include <jansson.h>
#include <stdio.h>

typedef enum {
    CP_SEVERITY_NOTE,
    CP_SEVERITY_WARNING,
    CP_SEVERITY_FAILURE, /* makes the command exit 1 */
} CpSeverity;

typedef struct {
    CpSeverity severity;
    char *kind;    /* "node", "rank", "regression" */
    char *subject; /* a host name, a rank's number, a benchmark */
    char *message; /* a whole sentence for people */
    json_t *facts; /* an object; its members join the above in --json */
} CpFinding;

typedef GPtrArray CpFindings; /* of CpFinding; free with g_ptr_array_unref */

CpFindings *cp_findings_new(void);

/* Returns the new finding, which `findings` owns, so that the caller can add facts. */
CpFinding *cp_findings_add(CpFindings *findings, CpSeverity severity, const char *kind,
                           const char *subject, const char *format, ...) G_GNUC_PRINTF(5, 6);

gboolean cp_findings_have_failure(const CpFindings *findings);

const char *cp_severity_name(CpSeverity severity);

/* One line of valid UTF-8, which can neither steer a terminal nor break an XML parser. The caller
 * frees it. */
char *cp_printable(const char *text);

/* One line each. */
void cp_findings_print(const CpFindings *findings, FILE *out);

/* {"findings": [...]}, with the members of `more` (an object, or NULL) beside it. */
void cp_findings_print_json(const CpFindings *findings, json_t *more, FILE *out);
