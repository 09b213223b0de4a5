#pragma once
#include <stddef.h>

/* The command on one line, without what look like passwords and tokens. */
void cp_describe_command(char *const *command, char *text, size_t capacity);
