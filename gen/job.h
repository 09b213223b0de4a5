/* A job: the three files and the flags, resolved. */
#pragma once
#include "config/system.h"
#include "gen/plan.h"

/* What the flags ask for. NULL and 0 mean that a flag was not given. */
typedef struct {
    const char *system, *systems_file, *user_file, *testset;
    const char *run_type; /* "srun" for bare metal, or "container" */
    const char *launcher, *scheduler, *hostfile;
    const char *hosts; /* a host list, in rank order */
    gint64 nodes, ranks_per_node;
    const char *const *sbatch; /* ends with NULL */
    /* An earlier job's config.yaml and manifest.json, for all that the flags leave open. */
    const CpYaml *earlier_config, *earlier_manifest;
} CpJobRequest;

typedef struct {
    CpSystem *system; /* with the flags merged in */
    CpYaml *user, *testset;
    char *testset_name;
    CpPlan *plan;
    const char *launcher, *scheduler;
    const char *container; /* "pyxis", "apptainer" or NULL */
    const char *library;   /* of the first test that has one; may be "auto" */
    gboolean several_libraries;
    CpYaml *hosts;  /* a list, empty if any will do */
    CpYaml *sbatch; /* a list: the flags' options */
    guint nodes;    /* from a flag, or 0 */
} CpJob;

/* On failure: NULL, with `error` set. */
CpJob *cp_job_new(const CpJobRequest *request, GError **error);
void cp_job_free(CpJob *job); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpJob, cp_job_free)

/* The library whose level of the user file counts where `auto` cannot wait for the nodes. */
const char *cp_job_likely_library(const CpJob *job);

guint cp_job_check_timeout_s(const CpJob *job);

/* The results' config.yaml, without secrets. The caller unrefs it. */
CpYaml *cp_job_config(const CpJob *job);
