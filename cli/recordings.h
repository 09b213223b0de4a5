/* The operands that are recordings, for commands that do more with one than read its records. */
#pragma once
#include "recording/recording.h"
#include "report/profile/profile.h"
#include "results/set.h"

/* An array that owns recordings. */
GPtrArray *cp_cli_recordings_new(void);

/* Moves the recordings from `operands` (ends with NULL) into `recordings`. Each folder is one, and
 * all the single files together are another. Prints any problem, and returns the exit status. */
int cp_cli_take_recordings(char **operands, GPtrArray *recordings);

/* These print any problem, and return the exit status. `benchmarks` may be NULL. */
int cp_cli_draw_recordings(CpDocument *document, const GPtrArray *recordings,
                           const CpResults *benchmarks, const CpProfileView *view);
int cp_cli_export_recording(const GPtrArray *recordings, const char *target);

/* Whether `target` is FILE.json or chrome:FILE, for a Chrome trace, or FILE.csv or csv:FILE. */
gboolean cp_cli_is_export(const char *target);

/* The path of a temporary folder without subfolders. Removing it also frees the path. */
typedef char *CpScratch;
void cp_cli_remove_scratch(CpScratch folder);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(CpScratch, cp_cli_remove_scratch, NULL)

/* Moves the recording of `run`, in the tarball or folder of results that is the only one of
 * `operands`, into `recordings`. It may be read until `scratch` is removed. Prints any problem, and
 * returns the exit status. */
int cp_cli_take_run_recording(char **operands, const char *run, GPtrArray *recordings,
                              CpScratch *scratch);

/* Adds a section that lists the runs that have a recording, and says how to see one. */
void cp_cli_list_run_recordings(CpDocument *document, const CpResults *results);
