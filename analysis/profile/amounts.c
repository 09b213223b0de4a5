#include "config.h"
#include "analysis/profile/amounts.h"

static CpBytesText format(double value, const char *const *units)
{
    CpBytesText amount;
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    int decimals = value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2;
    g_snprintf(amount.text, sizeof amount.text, "%.*f %s", decimals, value, *units);
    return amount;
}

CpBytesText cp_amount_time(double ns)
{
    static const char *const units[] = {"us", "ms", "s", NULL};
    return ns > 0 ? format(ns / 1000, units) : format(0, units + 2);
}

CpBytesText cp_amount_bytes(double bytes)
{
    return cp_bytes_format((gint64)CLAMP(bytes, 0, 0x1p62));
}

CpBytesText cp_amount_rate(double bytes, double ns)
{
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", NULL};
    return format(bytes * 1e9 / MAX(ns, 1), units);
}

void cp_table_add_time(CpTable *table, double ns)
{
    cp_table_add_cell(table, ns / 1e9, "%s", cp_amount_time(ns).text);
}

void cp_table_add_bytes(CpTable *table, double bytes)
{
    cp_table_add_cell(table, bytes, "%s", cp_amount_bytes(bytes).text);
}

void cp_table_add_rate(CpTable *table, double bytes, double ns)
{
    cp_table_add_cell(table, bytes * 1e9 / MAX(ns, 1), "%s", cp_amount_rate(bytes, ns).text);
}

void cp_table_add_share(CpTable *table, double part, double whole)
{
    double percent = 100 * cp_amount_share(part, whole);
    cp_table_add_cell(table, percent, "%.1f%%", percent);
}

void cp_table_add_count(CpTable *table, double count)
{
    cp_table_add_cell(table, count, "%.0f", count);
}
