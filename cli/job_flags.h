/* The flags that describe a job, which `gen` and `run` share. */
#pragma once
#include "core/flags.h"
#include "gen/job.h"
#include "gen/script.h"

typedef struct CpJobFlags CpJobFlags;

CpJobFlags *cp_job_flags_new(void);
void cp_job_flags_free(CpJobFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpJobFlags, cp_job_flags_free)

const CpFlag *cp_job_flags_table(CpJobFlags *flags);

/* `default_system` may be NULL. These print their problems, and then return NULL. */
CpJob *cp_job_flags_make_job(CpJobFlags *flags, const char *default_system);
char *cp_job_flags_make_script(const CpJobFlags *flags, const CpJob *job);
