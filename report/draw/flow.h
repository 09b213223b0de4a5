/* Blocks set one below another, over as many pages as they need. */
#pragma once
#include "report/document.h"
#include "report/draw/canvas.h"

typedef struct {
    CpCanvas *canvas;
    CpBox page; /* within the margins */
    double y;   /* where the next block starts */
    guint page_number;
    const char *footer;
} CpFlow;

static inline double cp_flow_width(const CpFlow *flow)
{
    return flow->page.right - flow->page.left;
}

/* The full width, from `y` down. */
static inline CpBox cp_flow_box(const CpFlow *flow, double height)
{
    return (CpBox){flow->page.left, flow->y, flow->page.right, flow->y + height};
}

/* Ends the page, unless it is empty. */
void cp_flow_break(CpFlow *flow);

/* Ends the page unless `height` still fits on it, and says whether it did. */
gboolean cp_flow_reserve(CpFlow *flow, double height);

/* The colours of a severity: for text, and for the ground behind it. */
guint32 cp_severity_tone(CpSeverity severity);
guint32 cp_severity_tint(CpSeverity severity);

void cp_flow_text(CpFlow *flow, CpFont font, double indent, const char *text);
void cp_flow_facts(CpFlow *flow, const GPtrArray *facts);
void cp_flow_finding(CpFlow *flow, const CpFinding *finding);

/* A dense table is set small, and on one page if it can be. */
typedef enum { CP_TABLE_ROOMY, CP_TABLE_DENSE } CpTableStyle;
void cp_flow_table(CpFlow *flow, const CpTable *table, CpTableStyle style);

double cp_flow_verdict_height(const CpFlow *flow, const CpDocument *document);
void cp_flow_verdict(CpFlow *flow, const CpDocument *document);
double cp_flow_finding_height(const CpFlow *flow, const CpFinding *finding);
