/* Goes through folders, compression and archives, down to files of text. Nothing is unpacked. */
#pragma once
#include "parsers/members.h"

/* A file or a folder. */
void cp_walk_path(CpMembers *members, const char *path);

void cp_walk_text(CpMembers *members, const char *name, CpText *text);
