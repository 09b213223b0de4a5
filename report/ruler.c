#include "config.h"
#include "report/ruler.h"

#include <time.h>

/* Keeps the arithmetic below finite whatever the inputs claim. */
#define LARGEST 1e30
#define DAY_S 86400.0
/* A wider band runs off the chart, rather than flatten every curve. */
#define BAND_REACH 1.1

typedef struct {
    double low, high;
} Span;

static gboolean is_logarithmic(CpScale scale)
{
    return scale == CP_SCALE_LOG || scale == CP_SCALE_BYTES || scale == CP_SCALE_COUNT;
}

static void format_bytes(CpValueText *out, double bytes)
{
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB", "PB"};
    guint unit = 0;
    for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    g_snprintf(out->text, sizeof out->text, "%.5g%s", bytes, units[unit]);
}

static void format_date(char *text, gsize size, const char *format, double seconds)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)CLAMP(seconds, 0, 1e11));
    g_autofree char *formatted = g_date_time_format(date, format);
    g_strlcpy(text, formatted, size);
}

CpValueText cp_value_format(CpScale scale, double value)
{
    CpValueText out = {""};
    double size = fabs(value);
    if (isnan(value))
        return out;
    if (scale == CP_SCALE_BYTES)
        format_bytes(&out, value);
    else if (scale == CP_SCALE_DATE)
        format_date(out.text, sizeof out.text, "%Y-%m-%d %H:%M", value);
    else if (size >= 1e12 || (size < 1 && size > 0))
        g_snprintf(out.text, sizeof out.text, "%.3g", value);
    else if (scale == CP_SCALE_COUNT || scale == CP_SCALE_INTEGER || size >= 1e4 || size == 0)
        g_snprintf(out.text, sizeof out.text, "%.0f", value);
    else
        g_snprintf(out.text, sizeof out.text, "%.2f", value);
    return out;
}

static gboolean has_duration_ticks(const CpAxis *axis)
{
    return axis->scale == CP_SCALE_LOG && g_strcmp0(axis->unit, "µs") == 0;
}

char *cp_axis_title(const CpAxis *axis)
{
    return axis->unit && !has_duration_ticks(axis)
               ? g_strdup_printf("%s (%s)", axis->label, axis->unit)
               : g_strdup(axis->label);
}

static CpTick *add_tick(CpRuler *ruler, double value, int number)
{
    guint index = MIN(ruler->tick_count, CP_RULER_MAX_TICKS - 1);
    ruler->tick_count = index + 1;
    CpTick *tick = &ruler->ticks[index];
    *tick = (CpTick){.value = value, .number = number};
    g_snprintf(tick->label, sizeof tick->label, "%.10g", value);
    return tick;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `rough`. */
static double round_step(double rough)
{
    double power = pow(10, floor(log10(rough))), ratio = rough / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static void fit_linear(CpRuler *ruler, Span span, gboolean round_ends)
{
    if (span.high - span.low <= fmax(fabs(span.high) * 1e-9, 1 / LARGEST)) {
        double margin = fmax(1, fabs(span.high) * 0.01);
        span = (Span){span.low == 0 ? 0 : span.low - margin, span.high + margin};
    }
    double step = round_step((span.high - span.low) / 8);
    if (ruler->scale == CP_SCALE_INTEGER)
        step = fmax(step, 1);
    ruler->min = round_ends ? floor(span.low / step) * step : span.low;
    ruler->max = round_ends ? ceil(span.high / step) * step : span.high;
    double first = ceil(ruler->min / step - 1e-6);
    for (int i = 0; (first + i) * step <= ruler->max + step * 1e-6; i++)
        add_tick(ruler, (first + i) * step + 0.0, i);
}

static void fit_decades(CpRuler *ruler, Span span)
{
    static const double digits[] = {1, 2, 5};
    gboolean is_short = span.high / span.low < 300;
    ruler->min = pow(10, floor(log10(span.low)));
    ruler->max = pow(10, ceil(log10(span.high * 1.001)));
    if (is_short) {
        ruler->min = 1 / round_step(1 / span.low);
        ruler->max = round_step(span.high * 1.001);
    }
    for (int decade = (int)floor(log10(ruler->min)); pow(10, decade) <= ruler->max * 1.001;
         decade++)
        for (guint i = 0; i < (is_short ? G_N_ELEMENTS(digits) : 1); i++) {
            double value = digits[i] * pow(10, decade);
            if (value >= ruler->min * 0.999 && value <= ruler->max * 1.001)
                add_tick(ruler, value, (int)ruler->tick_count);
        }
}

static void label_durations(CpRuler *ruler)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    for (CpTick *tick = ruler->ticks; tick < ruler->ticks + ruler->tick_count; tick++) {
        double value = tick->value * 1000;
        guint unit = 0;
        for (; value >= 999 && unit + 1 < G_N_ELEMENTS(units); unit++)
            value /= 1000;
        g_snprintf(tick->label, sizeof tick->label, "%.6g %s", value, units[unit]);
    }
}

/* Zero bytes, which OSU and barriers measure, lie one step to the left of one byte. */
static void fit_powers_of_two(CpRuler *ruler, Span span)
{
    int first = (int)floor(log2(CLAMP(span.low, 0.5, 0x1p62)));
    int last = (int)ceil(log2(CLAMP(span.high, 0.5, 0x1p62)));
    if (first == last) {
        first = MAX(first - 1, MIN(first, 0));
        last++;
    }
    ruler->min = exp2(first);
    ruler->max = exp2(last);
    for (int power = first; power <= last; power++) {
        CpTick *tick = add_tick(ruler, exp2(power), power);
        g_strlcpy(tick->label, cp_value_format(ruler->scale, floor(tick->value)).text,
                  sizeof tick->label);
    }
}

static void fit_dates(CpRuler *ruler, Span span)
{
    static const double steps_s[] = {60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600};
    double margin_s = fmax((span.high - span.low) * 0.02, 60);
    ruler->min = span.low - margin_s;
    ruler->max = span.high + margin_s;
    double rough_s = (ruler->max - ruler->min) / 7;
    double step_s = DAY_S * round_step(fmax(rough_s / DAY_S, 1));
    for (guint i = G_N_ELEMENTS(steps_s); i-- > 0 && steps_s[i] >= rough_s;)
        step_s = steps_s[i];
    double first = ceil(ruler->min / step_s);
    for (int i = 0; i < CP_RULER_MAX_TICKS && (first + i) * step_s <= ruler->max; i++) {
        CpTick *tick = add_tick(ruler, (first + i) * step_s, i);
        format_date(tick->label, sizeof tick->label, step_s < DAY_S ? "%b %d %H:%M" : "%Y-%m-%d",
                    tick->value);
    }
}

static void include(Span *span, const CpAxis *axis, double value)
{
    if (isnan(value) || (axis->scale == CP_SCALE_LOG && value < 1 / LARGEST))
        return;
    value = CLAMP(value, -LARGEST, LARGEST);
    span->low = fmin(span->low, value);
    span->high = fmax(span->high, value);
}

static void fit(CpRuler *ruler, const CpAxis *axis, Span span, gboolean round_ends)
{
    if (axis->min != axis->max) {
        include(&span, axis, axis->min);
        include(&span, axis, axis->max);
    }
    if (span.low > span.high)
        span = (Span){1, 1};
    ruler->scale = axis->scale;
    ruler->tick_count = 0;
    ruler->labels_all = FALSE;
    if (axis->scale == CP_SCALE_LOG)
        fit_decades(ruler, span);
    else if (is_logarithmic(axis->scale))
        fit_powers_of_two(ruler, span);
    else if (axis->scale == CP_SCALE_DATE)
        fit_dates(ruler, span);
    else
        fit_linear(ruler, span, round_ends);
    if (has_duration_ticks(axis))
        label_durations(ruler);
}

void cp_ruler_fit_x(CpRuler *ruler, const CpChart *chart)
{
    Span span = {INFINITY, -INFINITY};
    for (guint c = 0; c < chart->curves->len; c++) {
        const CpCurve *curve = chart->curves->pdata[c];
        for (guint i = 0; i < curve->points->len; i++)
            include(&span, &chart->x, cp_point_at(curve->points, i)->x);
    }
    for (guint i = 0; i < chart->x_ticks->len; i++)
        include(&span, &chart->x, g_array_index(chart->x_ticks, CpReference, i).value);
    fit(ruler, &chart->x, span, FALSE);

    ruler->labels_all = chart->x_ticks->len > 0;
    if (ruler->labels_all)
        ruler->tick_count = 0;
    for (guint i = 0; i < chart->x_ticks->len; i++) {
        const CpReference *given = &g_array_index(chart->x_ticks, CpReference, i);
        CpTick *tick = add_tick(ruler, given->value, (int)i);
        g_strlcpy(tick->label, given->label, sizeof tick->label);
    }
}

static void include_curves(Span *span, const CpChart *chart)
{
    double stacks[CP_CHART_MAX_BARS] = {0};
    for (guint c = 0; c < chart->curves->len; c++) {
        const CpCurve *curve = chart->curves->pdata[c];
        for (guint i = 0; i < curve->points->len; i++) {
            const CpPoint *point = cp_point_at(curve->points, i);
            if (chart->kind == CP_CHART_LINES) {
                include(span, &chart->y, point->y);
                include(span, &chart->y, MAX(point->y / BAND_REACH, point->low));
                include(span, &chart->y, MIN(point->y * BAND_REACH, point->high));
            } else if (point->x >= 0 && point->x < CP_CHART_MAX_BARS) {
                include(span, &chart->y, stacks[(int)point->x] += point->y);
            }
        }
    }
}

void cp_ruler_fit_y(CpRuler *ruler, const CpChart *chart)
{
    Span span = {INFINITY, -INFINITY};
    include_curves(&span, chart);
    for (guint i = 0; i < chart->cells->len; i++)
        include(&span, &chart->y, g_array_index(chart->cells, CpHeatCell, i).value);
    for (guint i = 0; i < chart->references->len; i++)
        include(&span, &chart->y, g_array_index(chart->references, CpReference, i).value);
    if (chart->kind != CP_CHART_HEAT && !is_logarithmic(chart->y.scale)) {
        include(&span, &chart->y, fmax(chart->y.min, 0));
        if (span.high > chart->y.max)
            span.high *= 1.06; /* room for a label over the highest point */
    }
    /* Rounding a heat map's ends outward would give healthy cells a warning colour. */
    fit(ruler, &chart->y, span, chart->kind != CP_CHART_HEAT);
}

double cp_ruler_position(const CpRuler *ruler, double value)
{
    value = CLAMP(value, ruler->min, ruler->max);
    if (is_logarithmic(ruler->scale))
        return log(value / ruler->min) / log(ruler->max / ruler->min);
    return (value - ruler->min) / (ruler->max - ruler->min);
}
