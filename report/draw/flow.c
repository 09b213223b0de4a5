#include "config.h"
#include "report/draw/flow.h"

#define VERDICT_FONT ((CpFont){12, CP_INK, TRUE})

enum { VERDICT_LINES = 8, VERDICT_PADDING = 10, FINDING_LINES = 30, FACT_LINES = 4 };
enum { BADGE_WIDTH = 50, FINDING_INDENT = 58, FINDING_GAP = 3 };

guint32 cp_severity_tone(CpSeverity severity)
{
    return (const guint32[]){0x0b5c8f, 0x8a5a00, 0xb3261e}[severity];
}

guint32 cp_severity_tint(CpSeverity severity)
{
    return (const guint32[]){0xeaf3fa, 0xfdf4dd, 0xfcebe9}[severity];
}

void cp_flow_break(CpFlow *flow)
{
    if (flow->y == flow->page.top)
        return;
    char number[16];
    g_snprintf(number, sizeof number, "%u", ++flow->page_number);
    g_autofree char *footer =
        cp_text_shorten(flow->canvas, CP_FONT_ASIDE, flow->footer, cp_flow_width(flow) - 50);
    double y = flow->page.bottom + 20;
    cp_text_draw(flow->canvas, CP_FONT_ASIDE, flow->page.left, y, CP_ALIGN_LEFT, footer);
    cp_text_draw(flow->canvas, CP_FONT_ASIDE, flow->page.right, y, CP_ALIGN_RIGHT, number);
    cairo_show_page(flow->canvas->cr);
    flow->y = flow->page.top;
}

gboolean cp_flow_reserve(CpFlow *flow, double height)
{
    if (flow->y + height <= flow->page.bottom || flow->y == flow->page.top)
        return FALSE;
    cp_flow_break(flow);
    return TRUE;
}

void cp_flow_text(CpFlow *flow, CpFont font, double indent, const char *text)
{
    g_autoptr(GPtrArray) lines =
        cp_text_wrap(flow->canvas, font, text, cp_flow_width(flow) - indent, G_MAXUINT);
    double leading = cp_font_leading(font);
    for (guint i = 0; i < lines->len; i++) {
        cp_flow_reserve(flow, leading);
        cp_text_draw(flow->canvas, font, flow->page.left + indent, flow->y + leading / 2,
                     CP_ALIGN_LEFT, lines->pdata[i]);
        flow->y += leading;
    }
}

void cp_flow_facts(CpFlow *flow, const GPtrArray *facts)
{
    CpFont name_font = {CP_FONT_BODY.size, CP_MUTED, FALSE};
    double name_width = 0;
    for (guint i = 0; i < facts->len; i += 2)
        name_width = fmax(name_width, cp_text_width(flow->canvas, name_font, facts->pdata[i]));
    name_width = fmin(name_width, cp_flow_width(flow) / 3);

    for (guint i = 0; i < facts->len; i += 2) {
        double height = cp_text_height(flow->canvas, CP_FONT_BODY, facts->pdata[i + 1],
                                       cp_flow_width(flow) - name_width - 16, FACT_LINES);
        height = fmax(height, cp_font_leading(name_font));
        cp_flow_reserve(flow, height);
        CpBox name = cp_flow_box(flow, height), value = name;
        name.right = name.left + name_width;
        value.left = name.right + 16;
        cp_text_paragraph(flow->canvas, name_font, name, 1, facts->pdata[i]);
        cp_text_paragraph(flow->canvas, CP_FONT_BODY, value, FACT_LINES, facts->pdata[i + 1]);
        flow->y += height + 1;
    }
}

double cp_flow_finding_height(const CpFlow *flow, const CpFinding *finding)
{
    return FINDING_GAP + cp_text_height(flow->canvas, CP_FONT_BODY, finding->message,
                                        cp_flow_width(flow) - FINDING_INDENT, FINDING_LINES);
}

void cp_flow_finding(CpFlow *flow, const CpFinding *finding)
{
    double height = cp_flow_finding_height(flow, finding);
    cp_flow_reserve(flow, height);
    CpBox badge = cp_flow_box(flow, cp_font_leading(CP_FONT_BODY)), text = badge;
    badge.right = badge.left + BADGE_WIDTH;
    text.left += FINDING_INDENT;
    cp_canvas_fill(flow->canvas, badge, cp_severity_tint(finding->severity));
    cp_text_draw(flow->canvas, (CpFont){8.5, cp_severity_tone(finding->severity), TRUE},
                 badge.left + BADGE_WIDTH / 2.0, (badge.top + badge.bottom) / 2, CP_ALIGN_CENTRE,
                 cp_severity_name(finding->severity));
    cp_text_paragraph(flow->canvas, CP_FONT_BODY, text, FINDING_LINES, finding->message);
    flow->y += height;
}

double cp_flow_verdict_height(const CpFlow *flow, const CpDocument *document)
{
    return 2 * VERDICT_PADDING + cp_text_height(flow->canvas, VERDICT_FONT, document->verdict,
                                                cp_flow_width(flow) - 3 * VERDICT_PADDING,
                                                VERDICT_LINES);
}

void cp_flow_verdict(CpFlow *flow, const CpDocument *document)
{
    CpBox box = cp_flow_box(flow, cp_flow_verdict_height(flow, document));
    cp_canvas_fill(flow->canvas, box, cp_severity_tint(document->severity));
    cp_canvas_fill(flow->canvas, (CpBox){box.left, box.top, box.left + 4, box.bottom},
                   cp_severity_tone(document->severity));
    CpBox text = {box.left + 1.5 * VERDICT_PADDING, box.top + VERDICT_PADDING,
                  box.right - 1.5 * VERDICT_PADDING, box.bottom};
    cp_text_paragraph(flow->canvas, VERDICT_FONT, text, VERDICT_LINES, document->verdict);
    flow->y = box.bottom;
}
