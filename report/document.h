/* A report, as data: sections of text, findings, tables and charts. All texts are copied, and are
 * shown as they are in every format. report/output.h writes it. */
#pragma once
#include "analysis/table.h"
#include "report/chart.h"

/* A part that only the HTML page can show. The page runs each widget's script once; the script
 * registers a drawing function with `commsperf.widgets.NAME = (element, data) => {...}`. */
typedef struct {
    const char *name;
    const char *script, *style; /* trusted: embedded at build time, see report/local.mk */
} CpWidget;

typedef enum {
    CP_BLOCK_TEXT,
    CP_BLOCK_FACTS,
    CP_BLOCK_FINDINGS,
    CP_BLOCK_TABLE,
    CP_BLOCK_CHART,
    CP_BLOCK_WIDGET,
} CpBlockKind;

typedef struct {
    CpBlockKind kind;
    char *text;       /* for a widget, its data as JSON */
    GPtrArray *facts; /* a name, its value, the next name, ... */
    CpFindings *findings;
    CpTable *table;
    CpChart *chart;
    const CpWidget *widget;
} CpBlock;

typedef struct {
    char *title;
    GArray *blocks; /* of CpBlock */
} CpSection;

static inline const CpBlock *cp_section_block(const CpSection *section, guint index)
{
    return &g_array_index(section->blocks, CpBlock, index);
}

typedef struct {
    char *title;
    char *verdict; /* the answer in one sentence, under the title; may be NULL */
    CpSeverity severity;
    GPtrArray *sections; /* of CpSection; those without blocks are not shown */
} CpDocument;

CpDocument *cp_document_new(const char *title);
void cp_document_free(CpDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpDocument, cp_document_free)

/* Appends a sentence; the worst severity stays. */
void cp_document_add_verdict(CpDocument *document, CpSeverity severity, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

CpSection *cp_document_add_section(CpDocument *document, const char *title);

/* The borrowed charts of all sections, in order. The caller unrefs the array. */
GPtrArray *cp_document_charts(const CpDocument *document);

/* Removes the charts whose titles do not contain `text`, in any letter case, and returns how many
 * are left. */
guint cp_document_keep_charts(CpDocument *document, const char *text);

/* Removes the last charts of the longest sections, so that `most` are left, and says so there. */
void cp_document_limit_charts(CpDocument *document, guint most);

void cp_document_move_to_end(CpDocument *document, CpSection *section);

guint cp_section_count_charts(const CpSection *section);

/* A paragraph. */
void cp_section_add_text(CpSection *section, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "Hosts: gpu[01-04]". Facts that follow each other form one list. A NULL value adds nothing. */
void cp_section_add_fact(CpSection *section, const char *name, const char *value);

/* Copies them, worst first. */
void cp_section_add_findings(CpSection *section, const CpFindings *findings);

/* These take the table, chart or JSON text over. The first two return it, to be filled. */
CpTable *cp_section_add_table(CpSection *section, CpTable *table);
CpChart *cp_section_add_chart(CpSection *section, CpChart *chart);
void cp_section_add_widget(CpSection *section, const CpWidget *widget, char *json);
