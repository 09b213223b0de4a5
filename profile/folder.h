#pragma once
#include "core/error.h"

/* Makes `folder` ready for this recorder and for the other ranks of its launch. Unless `append`
 * is set, refuses one that holds an earlier recording, which would be mixed into this one. */
bool cp_folder_prepare(const char *folder, bool append, CpError *error);

/* Removes `log`, of a command that never started, and lets the next attempt have the folder. */
void cp_folder_withdraw(const char *folder, const char *log);
