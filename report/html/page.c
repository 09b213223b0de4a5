#include "config.h"
#include "report/html/page.h"

#include "report/html/chart_json.h"
#include "report/reduce.h"

static const char style[] =
#include "report/html/page.css.inc"
    ;

static const char script[] =
#include "report/html/dom.js.inc"
#include "report/html/table.js.inc"
#include "report/html/axes.js.inc"
#include "report/html/lines.js.inc"
#include "report/html/bars.js.inc"
#include "report/html/heat.js.inc"
#include "report/html/page.js.inc"
    ;

/* Rows and findings past these wait, unshown, until the reader asks for them. */
enum { SHOWN_ROWS = 100, SHOWN_FINDINGS = 12 };

static void write_text(FILE *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    fputs(escaped, out);
}

static void write_element(FILE *out, const char *tag, const char *class, const char *text)
{
    if (class)
        fprintf(out, "<%s class=\"%s\">", tag, class);
    else
        fprintf(out, "<%s>", tag);
    write_text(out, text);
    fprintf(out, "</%s>", tag);
}

/* In JSON a '<' can only be inside a string, where its escape means the same and ends no element.
 */
static void write_json(FILE *out, const char *json)
{
    fputs("<script type=\"application/json\">", out);
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        fwrite(json, 1, (size_t)(bracket - json), out);
        fputs("\\u003c", out);
    }
    fputs(json, out);
    fputs("</script>", out);
}

static void write_facts(FILE *out, const GPtrArray *facts)
{
    fputs("<dl>", out);
    for (guint i = 0; i < facts->len; i++)
        write_element(out, i % 2 ? "dd" : "dt", NULL, facts->pdata[i]);
    fputs("</dl>", out);
}

static void write_findings(FILE *out, const CpFindings *findings)
{
    fputs("<div class=\"findings\">", out);
    for (guint i = 0; i < findings->len; i++) {
        const CpFinding *finding = findings->pdata[i];
        if (i == SHOWN_FINDINGS)
            fprintf(out, "<details><summary>%u more</summary>", findings->len - i);
        fprintf(out, "<p class=\"finding %s\">", cp_severity_name(finding->severity));
        write_element(out, "b", NULL, cp_severity_name(finding->severity));
        write_element(out, "span", NULL, finding->message);
        fputs("</p>\n", out);
    }
    fputs(findings->len > SHOWN_FINDINGS ? "</details></div>" : "</div>", out);
}

static void write_row(FILE *out, const CpTable *table, guint row)
{
    CpSeverity severity = g_array_index(table->severities, CpSeverity, row);
    if (severity == CP_SEVERITY_NOTE)
        fputs("<tr>", out);
    else
        fprintf(out, "<tr class=\"%s\">", cp_severity_name(severity));
    for (guint column = 0; column < table->headings->len; column++) {
        const CpCell *cell = cp_table_cell(table, row, column);
        if (isfinite(cell->value))
            fprintf(out, "<td data-v=\"%.12g\">", cell->value);
        else
            fputs("<td>", out);
        write_text(out, cell->text);
        fputs("</td>", out);
    }
    fputs("</tr>\n", out);
}

static void write_table(FILE *out, const CpTable *table)
{
    if (*table->title)
        write_element(out, "h3", NULL, table->title);
    fputs("<div class=\"table\"><table><thead><tr>", out);
    for (guint column = 0; column < table->headings->len; column++)
        write_element(out, "th", NULL, table->headings->pdata[column]);
    fputs("</tr></thead><tbody>", out);
    for (guint row = 0; row < cp_table_rows(table); row++) {
        if (row == SHOWN_ROWS)
            fputs("</tbody><tbody class=\"more\">", out);
        write_row(out, table, row);
    }
    fputs("</tbody></table></div>", out);
    if (table->note)
        write_element(out, "p", "aside", table->note);
}

static void write_chart(FILE *out, const CpChart *chart, const CpOutputOptions *options)
{
    g_autofree char *note = cp_reduce_note(chart);
    g_autofree char *json = cp_chart_json(chart, options);
    fputs("<figure>", out);
    write_element(out, "h3", NULL, chart->title);
    write_element(out, "p", "aside", note);
    write_json(out, json);
    fputs("</figure>", out);
}

static void write_widget(FILE *out, const CpBlock *block, GPtrArray *widgets)
{
    fprintf(out, "<div class=\"widget\" data-widget=\"%s\">", block->widget->name);
    write_json(out, block->text);
    fputs("</div>", out);
    if (!g_ptr_array_find(widgets, block->widget, NULL))
        g_ptr_array_add(widgets, (gpointer)block->widget);
}

static void write_block(FILE *out, const CpBlock *block, const CpOutputOptions *options,
                        GPtrArray *widgets)
{
    switch (block->kind) {
    case CP_BLOCK_TEXT:
        write_element(out, "p", NULL, block->text);
        break;
    case CP_BLOCK_FACTS:
        write_facts(out, block->facts);
        break;
    case CP_BLOCK_FINDINGS:
        write_findings(out, block->findings);
        break;
    case CP_BLOCK_TABLE:
        write_table(out, block->table);
        break;
    case CP_BLOCK_CHART:
        write_chart(out, block->chart, options);
        break;
    case CP_BLOCK_WIDGET:
        write_widget(out, block, widgets);
        break;
    }
    fputc('\n', out);
}

/* The policy lets the page load nothing, from anywhere. */
static void write_head(FILE *out, const CpDocument *document)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta name=\"generator\" content=\"" PACKAGE_STRING "\">\n",
          out);
    write_element(out, "title", NULL, document->title);
    fprintf(out, "\n<style>\n%s</style></head>\n<body><main><header>", style);
    write_element(out, "h1", NULL, document->title);
    if (document->verdict) {
        g_autofree char *class =
            g_strconcat("verdict ", cp_severity_name(document->severity), NULL);
        write_element(out, "p", class, document->verdict);
    }
    fputs("<noscript><p>The charts need JavaScript.</p></noscript></header>\n", out);
}

gboolean cp_html_write(const CpDocument *document, const CpOutputOptions *options, FILE *out,
                       GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) widgets = g_ptr_array_new();
    write_head(out, document);
    for (guint s = 0; s < document->sections->len; s++) {
        const CpSection *section = document->sections->pdata[s];
        if (section->blocks->len == 0)
            continue;
        fprintf(out, "<section id=\"section-%u\">", s + 1);
        write_element(out, "h2", NULL, section->title);
        for (guint b = 0; b < section->blocks->len; b++)
            write_block(out, cp_section_block(section, b), options, widgets);
        fputs("</section>\n", out);
    }
    fprintf(out,
            "</main>\n<script>\n\"use strict\";\nconst commsperf = (() => {\n%s"
            "return {widgets, start, html, svg, showTipOver, fold};\n})();\n</script>\n",
            script);
    for (guint i = 0; i < widgets->len; i++) {
        const CpWidget *widget = widgets->pdata[i];
        fprintf(out, "<style>\n%s</style><script>\n%s</script>\n",
                widget->style ? widget->style : "", widget->script);
    }
    fputs("<script>commsperf.start();</script></body></html>\n", out);
    return TRUE;
}
