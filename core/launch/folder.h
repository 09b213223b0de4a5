/* A recording's folder, which the ranks of one launch share. */
#pragma once
#include "core/error.h"

/* Makes `folder`, marks it as this launch's, and writes this host's clock anchor. Unless `append`
 * is set, refuses one that holds an earlier recording, which would be mixed into this one. */
bool cp_folder_prepare(const char *folder, bool append, CpError *error);

/* Lets the next attempt have the folder, unless it holds a trace or a profile. */
void cp_folder_withdraw(const char *folder);
