#include "config.h"
#include "bench/copy/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "core/bytes.h"

typedef struct {
    char text[1024];
} Line;

__attribute__((format(printf, 2, 3))) static void append(Line *line, const char *format, ...)
{
    size_t length = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + length, sizeof line->text - length, format, arguments);
    va_end(arguments);
}

CpCell cp_table_figure(double value)
{
    CpCell cell = {"-"};
    int decimals = value >= 1000 ? 0 : value >= 100 ? 1 : value >= 10 ? 2 : value >= 1 ? 3 : 4;
    if (!isnan(value))
        snprintf(cell.text, sizeof cell.text, "%.*f", decimals, value);
    return cell;
}

CpCell cp_table_spread(const CpMeasurement *row)
{
    CpCell cell = {"-"};
    double percent = 50 * (row->time_high_us - row->time_low_us) / row->time_us;
    if (!isnan(percent))
        snprintf(cell.text, sizeof cell.text, "%.1f", percent);
    return cell;
}

static void append_cells(Line *line, const CpRoute *route, const char *time, const char *spread,
                         const char *one_way, const char *both_ways, const char *of_peak)
{
    append(line, " |%9s %5s %8s", time, spread, one_way);
    if (route->within_one_memory)
        append(line, " %8s", both_ways);
    if (!isnan(route->peak_gb_s))
        append(line, " %7s", of_peak);
}

static void print_heading(const CpCopyRun *run, const CpRoute *route, const CpMeasurement *rows,
                          size_t methods)
{
    Line names = {"#          "}, columns = {"#      size"};
    for (size_t i = 0; i < methods; i++) {
        append(&names, "%*s | %s", (int)(strlen(columns.text) - strlen(names.text)), "",
               rows[i].method);
        append_cells(&columns, route, "time us", "+-%", "GB/s", "r+w GB/s", "% peak");
    }
    const char *residence = strcmp(rows->residence, "cache") == 0    ? "data in the cache"
                            : strcmp(rows->residence, "memory") == 0 ? "data in memory"
                                                                     : "data partly in the cache";
    cp_copy_print(run, "#");
    cp_copy_print(run, "# %s: %s; %s", rows->direction, route->title, residence);
    cp_copy_print(run, "%s", names.text);
    cp_copy_print(run, "%s | wrong", columns.text);
}

void cp_table_print_sweep(const CpCopyRun *run, const CpRoute *route, const CpMeasurement *rows,
                          size_t count)
{
    size_t methods = 1;
    while (methods < count && rows[methods].size_bytes == rows->size_bytes)
        methods++;
    print_heading(run, route, rows, methods);
    for (const CpMeasurement *first = rows; first < rows + count; first += methods) {
        Line line = {""};
        int64_t wrong = 0;
        append(&line, "%11s", cp_bytes_format(first->size_bytes).text);
        for (const CpMeasurement *row = first; !first->skipped && row < first + methods; row++) {
            append_cells(&line, route, cp_table_figure(row->time_us).text,
                         cp_table_spread(row).text, cp_table_figure(row->algbw_gb_s).text,
                         cp_table_figure(row->busbw_gb_s).text,
                         cp_table_figure(row->peak_percent).text);
            wrong += row->skipped ? 0 : row->wrong;
        }
        if (first->skipped)
            cp_copy_print(run, "%s | skipped: %s", line.text, first->note);
        else
            cp_copy_print(run, "%s | %5" PRId64, line.text, wrong);
    }
}

void cp_table_print_matrix(const CpCopyRun *run, const CpMeasurement *cells,
                           const char *const *labels, int count)
{
    /* A GPU with less room than the others ends at a smaller size, which does not compare. */
    const CpMeasurement *largest = cells;
    for (int i = 0; i < count * count; i++)
        largest = cells[i].size_bytes > largest->size_bytes ? &cells[i] : largest;
    if (isnan(largest->time_us))
        return;
    cp_copy_print(run, "#");
    cp_copy_print(run, "# %s: GB/s by %s at %s, from each line's GPU to each column's",
                  largest->direction, largest->method, cp_bytes_format(largest->size_bytes).text);
    Line heading = {"#      "};
    for (int to = 0; to < count; to++)
        append(&heading, " %8s", labels[to]);
    cp_copy_print(run, "%s", heading.text);
    for (int from = 0; from < count; from++) {
        Line line = {""};
        for (int to = 0; to < count; to++) {
            const CpMeasurement *cell = &cells[from * count + to];
            double gb_s = cell->size_bytes == largest->size_bytes ? cell->algbw_gb_s : NAN;
            append(&line, " %8s", cell->wrong > 0 ? "wrong" : cp_table_figure(gb_s).text);
        }
        cp_copy_print(run, "%7s%s", labels[from], line.text);
    }
}
