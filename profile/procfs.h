/* The text files of /proc and /sys. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* A buffer that grows to the largest file read into it. Start it at zero, and free `bytes`. */
typedef struct {
    char *bytes;
    size_t capacity, length;
} CpProcText;

/* The whole file whose path `format` gives, valid until the next read. On failure: NULL. */
char *cp_procfs_read(CpProcText *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reads up to `count` numbers between blanks, and sets the rest to 0. */
void cp_procfs_numbers(const char *text, int64_t *numbers, int count);

/* The number after `key` where that starts a line, or 0. */
int64_t cp_procfs_field(const char *text, const char *key);

/* The length of the tick in which /proc gives CPU time. */
int64_t cp_procfs_tick_ns(void);
