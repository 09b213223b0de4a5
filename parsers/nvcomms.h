/* What nvcomms-perf says about a run, which has the same names in its tarballs and its CSV. */
#pragma once
#include "results/run.h"

/* `key` is such as "num_nodes" or "gpu_arch_type". Keys that we have no use for are passed over. */
void cp_nvcomms_set(CpRun *run, const char *key, const char *value);

/* Sets env.NAME, without its value if that is a secret. */
void cp_nvcomms_set_variable(CpRun *run, const char *name, const char *value);
