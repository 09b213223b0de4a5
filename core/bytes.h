/* Byte counts as people write them. Suffixes are binary, as in nccl-tests: 1K is 1024. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Reads "8", "1.5K", "128m", "16GiB" or "2 TB". False for anything else, or past 2^62. */
bool cp_bytes_parse(const char *text, int64_t *bytes);

typedef struct {
    char text[24];
} CpBytesText;

/* "8 B", "1.5 KiB", "16 GiB". Use it within one expression: cp_bytes_format(n).text. */
CpBytesText cp_bytes_format(int64_t bytes);
