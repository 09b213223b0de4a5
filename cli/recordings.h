/* The operands that are recordings, for commands that do more with one than read its records. */
#pragma once
#include "recording/recording.h"
#include "report/document.h"
#include "results/set.h"

/* An array that owns recordings. */
GPtrArray *cp_cli_recordings_new(void);

/* Moves the recordings from `operands` (ends with NULL) into `recordings`. Each folder is one, and
 * all the single files together are another. Prints any problem, and returns the exit status. */
int cp_cli_take_recordings(char **operands, GPtrArray *recordings);

void cp_cli_draw_recordings(CpDocument *document, const GPtrArray *recordings,
                            const CpResults *benchmarks);

/* The path in `target` if it asks for a Chrome trace, as FILE.json or chrome:FILE; else NULL. */
const char *cp_cli_chrome_path(const char *target);

/* Prints any problem, and returns the exit status. */
int cp_cli_export_chrome(const GPtrArray *recordings, const char *path);
