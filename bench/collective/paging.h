/* Pages host buffers in while MPI starts and out while it shuts down, since both mostly wait. */
#pragma once
#include <stdint.h>

#include "bench/collective/bench.h"

/* Call it before MPI starts. It does nothing unless the two buffers are a small part of memory. */
void cp_paging_begin_in(int64_t send_bytes, int64_t receive_bytes, int byte);

/* A buffer of that size, filled with that byte, for the caller to free(); or NULL. */
char *cp_paging_take(int64_t bytes);

/* Takes over the buffers. Nothing may be measured after this. */
void cp_paging_begin_out(const CpBuffers *buffers);

/* Ends either, and frees what has not been taken. */
void cp_paging_end(void);
