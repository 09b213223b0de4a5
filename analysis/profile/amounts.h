/* Amounts for people. Use each within one expression: cp_amount_time(ns).text. */
#pragma once
#include "analysis/table.h"
#include "core/bytes.h"
#include "recording/profile/profile.h"

CpBytesText cp_amount_time(double ns);               /* "12.3 ms" */
CpBytesText cp_amount_bytes(double bytes);           /* "1.5 GiB" */
CpBytesText cp_amount_rate(double bytes, double ns); /* "940 MB/s" */

/* A share of a whole, which rounding in the counters must not push past 1. */
static inline double cp_amount_share(double part, double whole)
{
    return whole > 0 ? CLAMP(part / whole, 0, 1) : 0;
}

/* Cells whose values are in seconds, bytes, bytes a second, percent and units. */
void cp_table_add_time(CpTable *table, double ns);
void cp_table_add_bytes(CpTable *table, double bytes);
void cp_table_add_rate(CpTable *table, double bytes, double ns);
void cp_table_add_share(CpTable *table, double part, double whole);
void cp_table_add_count(CpTable *table, double count);
