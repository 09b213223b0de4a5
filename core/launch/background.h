/* For work that goes on beside a user's program, and must not disturb it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Starts a detached thread that takes no signals: the program's are not for it, and its own
 * (SIGXFSZ, SIGPIPE) must not kill. Returns 0, or an errno. */
int cp_background_start(void *(*run)(void *unused));

/* Frees the calling thread from the cores that a launcher bound its rank to. */
void cp_background_unbind(void);

/* Not stdio, whose buffer a forked child would write a second time. On failure: false, with errno
 * set. */
bool cp_background_write(int fd, const char *bytes, size_t count);
