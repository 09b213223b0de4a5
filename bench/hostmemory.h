/* How much host memory a benchmark may take, and paging it in and out. */
#pragma once
#include <stdint.h>

/* The bytes that each of `processes` on this machine can allocate and touch without a failure or
 * an out-of-memory kill: a share, less a margin, of the least that the kernel, any enclosing
 * cgroup and the address-space limit allow. Ask before any of them allocates. */
int64_t cp_host_memory_share(int processes);

/* The same for a machine whose /proc and /sys lie under `root`. */
int64_t cp_host_memory_share_under(const char *root, int processes);

/* memset, after which the pages behave as those of a program that has long been using them. */
void cp_host_memory_fill(char *start, int byte, int64_t bytes);

/* Gives the pages back, so that freeing them is quick. Their contents are lost. */
void cp_host_memory_drop(char *start, int64_t bytes);
