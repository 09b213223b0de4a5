#include "config.h"
#include "report/document.h"

static void clear_block(gpointer data)
{
    CpBlock *block = data;
    g_free(block->text);
    g_clear_pointer(&block->facts, g_ptr_array_unref);
    g_clear_pointer(&block->findings, g_ptr_array_unref);
    g_clear_pointer(&block->table, cp_table_free);
    g_clear_pointer(&block->chart, cp_chart_free);
}

static void free_section(gpointer data)
{
    CpSection *section = data;
    g_free(section->title);
    g_array_unref(section->blocks);
    g_free(section);
}

CpDocument *cp_document_new(const char *title)
{
    CpDocument *document = g_new0(CpDocument, 1);
    document->title = g_strdup(title);
    document->sections = g_ptr_array_new_with_free_func(free_section);
    return document;
}

void cp_document_free(CpDocument *document)
{
    g_free(document->title);
    g_free(document->verdict);
    g_ptr_array_unref(document->sections);
    g_free(document);
}

void cp_document_add_verdict(CpDocument *document, CpSeverity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *earlier = document->verdict;
    document->verdict = earlier ? g_strjoin(" ", earlier, sentence, NULL) : g_strdup(sentence);
    document->severity = MAX(document->severity, severity);
}

CpSection *cp_document_add_section(CpDocument *document, const char *title)
{
    CpSection *section = g_new(CpSection, 1);
    section->title = g_strdup(title);
    section->blocks = g_array_new(FALSE, FALSE, sizeof(CpBlock));
    g_array_set_clear_func(section->blocks, clear_block);
    g_ptr_array_add(document->sections, section);
    return section;
}

GPtrArray *cp_document_charts(const CpDocument *document)
{
    GPtrArray *charts = g_ptr_array_new();
    for (guint s = 0; s < document->sections->len; s++) {
        const CpSection *section = document->sections->pdata[s];
        for (guint b = 0; b < section->blocks->len; b++)
            if (cp_section_block(section, b)->chart)
                g_ptr_array_add(charts, cp_section_block(section, b)->chart);
    }
    return charts;
}

guint cp_section_count_charts(const CpSection *section)
{
    guint count = 0;
    for (guint b = 0; b < section->blocks->len; b++)
        count += cp_section_block(section, b)->chart != NULL;
    return count;
}

/* Keeps the first `most` charts whose titles contain `text`, and returns how many that is. */
static guint keep_charts(CpSection *section, const char *text, guint most)
{
    guint charts = 0, kept = 0;
    CpBlock *blocks = (CpBlock *)(void *)section->blocks->data;
    for (guint b = 0; b < section->blocks->len; b++) {
        CpBlock block = blocks[b];
        if (block.chart && (charts == most || !strcasestr(block.chart->title, text)))
            continue;
        charts += block.chart != NULL;
        blocks[b] = blocks[kept];
        blocks[kept++] = block;
    }
    g_array_set_size(section->blocks, kept);
    return charts;
}

guint cp_document_keep_charts(CpDocument *document, const char *text)
{
    guint count = 0;
    for (guint s = 0; s < document->sections->len; s++)
        count += keep_charts(document->sections->pdata[s], text, G_MAXUINT);
    return count;
}

void cp_document_limit_charts(CpDocument *document, guint most)
{
    guint sections = document->sections->len;
    g_autofree guint *counts = g_new(guint, sections), *shares = g_new0(guint, sections);
    for (guint s = 0; s < sections; s++)
        counts[s] = cp_section_count_charts(document->sections->pdata[s]);
    for (guint round = 0, left = most; round < most && left > 0; round++)
        for (guint s = 0; s < sections && left > 0; s++)
            if (shares[s] < counts[s]) {
                shares[s]++;
                left--;
            }
    for (guint s = 0; s < sections; s++) {
        if (shares[s] == counts[s])
            continue;
        keep_charts(document->sections->pdata[s], "", shares[s]);
        cp_section_add_text(document->sections->pdata[s],
                            "%u more charts have no room here; commsperf report --chart TEXT "
                            "chooses among them by title.",
                            counts[s] - shares[s]);
    }
}

void cp_document_move_to_end(CpDocument *document, CpSection *section)
{
    guint index;
    if (g_ptr_array_find(document->sections, section, &index))
        g_ptr_array_add(document->sections, g_ptr_array_steal_index(document->sections, index));
}

static void add_block(CpSection *section, CpBlock block)
{
    g_array_append_val(section->blocks, block);
}

void cp_section_add_text(CpSection *section, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_block(section, (CpBlock){CP_BLOCK_TEXT, .text = g_strdup_vprintf(format, arguments)});
    va_end(arguments);
}

void cp_section_add_fact(CpSection *section, const char *name, const char *value)
{
    if (!value)
        return;
    guint count = section->blocks->len;
    if (count == 0 || cp_section_block(section, count - 1)->kind != CP_BLOCK_FACTS)
        add_block(section,
                  (CpBlock){CP_BLOCK_FACTS, .facts = g_ptr_array_new_with_free_func(g_free)});
    GPtrArray *facts = cp_section_block(section, section->blocks->len - 1)->facts;
    g_ptr_array_add(facts, g_strdup(name));
    g_ptr_array_add(facts, g_strdup(value));
}

void cp_section_add_findings(CpSection *section, const CpFindings *findings)
{
    if (findings->len == 0)
        return;
    CpFindings *sorted = cp_findings_new();
    for (int severity = CP_SEVERITY_FAILURE; severity >= CP_SEVERITY_NOTE; severity--)
        for (guint i = 0; i < findings->len; i++) {
            const CpFinding *finding = findings->pdata[i];
            if ((int)finding->severity == severity)
                cp_findings_add(sorted, finding->severity, finding->kind, finding->subject, "%s",
                                finding->message);
        }
    add_block(section, (CpBlock){CP_BLOCK_FINDINGS, .findings = sorted});
}

CpTable *cp_section_add_table(CpSection *section, CpTable *table)
{
    add_block(section, (CpBlock){CP_BLOCK_TABLE, .table = table});
    return table;
}

CpChart *cp_section_add_chart(CpSection *section, CpChart *chart)
{
    add_block(section, (CpBlock){CP_BLOCK_CHART, .chart = chart});
    return chart;
}

void cp_section_add_widget(CpSection *section, const CpWidget *widget, char *json)
{
    add_block(section, (CpBlock){CP_BLOCK_WIDGET, .text = json, .widget = widget});
}
