#pragma once
#include "config/yaml.h"

/* Reads config.yaml and manifest.json from a job's tarball or folder. The caller unrefs both, also
 * after a failure. */
gboolean cp_like_read(const char *path, CpYaml **config, CpYaml **manifest, GError **error);
