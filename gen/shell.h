/* Writing texts into a Bash script, where they must stay texts. */
#pragma once
#include "config/yaml.h"

/* Appends `text` as one word on one line. */
void cp_shell_quote(GString *script, const char *text);

/* Appends " WORD". */
void cp_shell_add_word(GString *script, const char *text);

/* Appends "NAME=WORD" and a newline. NULL is the empty text. */
void cp_shell_set(GString *script, const char *name, const char *text);

/* Appends "NAME=(...)" and a newline, with a word for each line of each text in `list`. If one
 * holds a secret, all go on one marked line. */
void cp_shell_set_lines(GString *script, const char *indent, const char *name, const CpYaml *list);

/* The same, with a word for each text. */
void cp_shell_set_list(GString *script, const char *indent, const char *name, const CpYaml *list);

/* Ends a line. The copy of the script in the results has no line that holds a secret. */
void cp_shell_end_line(GString *script, gboolean secret);

/* Refuses a value that opens "${" or "$(" and does not close it. */
gboolean cp_shell_check_value(const CpYaml *value, GError **error);

/* The value that the job expands to this very text. The caller frees it. */
char *cp_shell_literal(const char *text);

/* Splits a list whose entries hold one or more NAME=VALUE into a list with one in each text,
 * without enclosing quotes. On failure: NULL, with `error` set. */
CpYaml *cp_shell_split_settings(const CpYaml *entries, GError **error);

/* `text` without control characters, for a comment or a terminal. The caller frees it. */
char *cp_shell_one_line(const char *text);
