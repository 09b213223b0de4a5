/* What a recording keeps of a command line. No rule can tell a password from another argument, so
 * only the program and the words that name a file are kept: "python ... train.py ...". */
#pragma once
#include <stddef.h>

/* `command` ends with NULL. */
void cp_describe_command(char *const *command, char *text, size_t capacity);

/* The same for the calling process. */
void cp_describe_self(char *text, size_t capacity);
