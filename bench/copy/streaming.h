/* Host copies with stores that bypass the caches, and so do not first read what they overwrite. */
#pragma once
#include <stddef.h>

/* As memcpy, but other threads may see the bytes only after cp_streaming_finish. The ends that do
 * not fill a cache line take ordinary stores, as does everything outside x86-64 and AArch64. */
void cp_streaming_copy(void *to, const void *from, size_t bytes);
void cp_streaming_finish(void);
