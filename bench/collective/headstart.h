/* Touches the first benchmark's host buffers while MPI starts, which is mostly waiting. */
#pragma once
#include <stdint.h>

/* Call it before MPI starts. It does nothing unless the two buffers are a small part of memory. */
void cp_headstart_begin(int64_t send_bytes, int64_t receive_bytes, int byte);

/* A buffer of that size, filled with that byte, for the caller to free(); or NULL. */
char *cp_headstart_take(int64_t bytes);

/* Frees what has not been taken. */
void cp_headstart_end(void);
