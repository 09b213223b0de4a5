#pragma once
#include "core/error.h"

/* Makes `folder` ready for this recorder and for the other ranks of its launch. Unless `append`
 * is set, refuses one that holds an earlier recording, which would be mixed into this one. */
bool cp_folder_prepare(const char *folder, bool append, CpError *error);
