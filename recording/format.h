/* What a reader of one kind of trace file is given, and gives back. */
#pragma once
#include <jansson.h>

#include "recording/registry.h"

/* One pass over a recording's files. The first fills the registry; later ones only look things up.
 */
typedef struct {
    CpRegistry *registry;
    gboolean first_pass;
    const char *file_name;
    CpTraceProcess *process; /* whose lines these are; NULL at the start of a file */
    GArray *listed;          /* of CpTraceEvent: `open` lines that await their heartbeat */
    struct CpTemplates *templates;
    CpTraceVisitor *visit;
    gpointer data;
} CpReading;

typedef struct {
    const char *tool;
    /* A file is of this format if its first line holds every text of one of these sets. */
    const char *marks[4][2];
    /* Optional: reads a line without parsing it, if it can. */
    gboolean (*read_text)(CpReading *reading, const char *text, gsize length);
    /* FALSE for a damaged line. */
    gboolean (*read)(CpReading *reading, json_t *line);
} CpTraceFormat;

extern const CpTraceFormat cp_format_commsperf, cp_format_comma, cp_format_inspector;

/* Bounds on what is believed, so that sums and products of such numbers cannot overflow. */
#define CP_TRACE_MAX_TIME_NS (G_GINT64_CONSTANT(1) << 62)
#define CP_TRACE_MAX_AMOUNT (G_GINT64_CONSTANT(1) << 56)
enum { CP_TRACE_MAX_RANKS = 1 << 24 };

/* A member of `object`, which may be NULL. Unknown unless it is a whole number from 0 to `max`. */
gint64 cp_line_integer(const json_t *object, const char *key, gint64 max);
gint64 cp_line_microseconds_as_ns(const json_t *object, const char *key, gint64 max_ns);
const char *cp_line_text(const json_t *object, const char *key); /* interned, and printable */

/* With every value unknown. */
CpTraceEvent cp_trace_event_empty(CpTraceKind kind, const CpTraceMember *member);

/* Sets the name and size from NCCL's, whose size of an allgather is one rank's share. */
void cp_trace_event_set_call(CpTraceEvent *event, const char *name, gint64 block_bytes);

void cp_reading_add_event(CpReading *reading, const CpTraceEvent *event);

void cp_templates_free(struct CpTemplates *templates);
