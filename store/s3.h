/* Files in S3-compatible storage, under keys that come from their content. */
#pragma once
#include "store/s3_access.h"

/* Stores the file as SHA256 + `ending`, unless it is there, and returns its s3:// name.
 * On failure: NULL, with an error that holds no key. */
char *cp_s3_put(const CpS3Access *access, int fd, const char *ending, gboolean *added,
                GError **error);
