/* What differs between the libraries that can be tuned. */
#pragma once
#include <stdio.h>

#include "analysis/tune/case.h"

typedef struct {
    const char *library; /* a CpLibrary's name, or NULL for the one that was swept */
    double tolerance_percent;
    const char *path;         /* absolute: where the library will find the file */
    const char *tuner_plugin; /* the path of NCCL's example tuner, or NULL */
    gboolean patched_tuner;   /* it leaves NCCL's channel count alone where no row matches */
} CpTuneOptions;

struct CpLibrary {
    const char *name;    /* as library_name in a testset */
    const char *prefix;  /* of the labels that are its settings */
    const char *testset; /* the shipped sweep */
    gboolean counts_nodes;
    double lookup_us; /* what having any rule adds to each call of a collective */

    /* Whether a setting picks an algorithm, and so cannot be part of the default. */
    gboolean (*overrides)(const CpLabel *setting);
    /* Whether one rule has to serve all sizes. */
    gboolean (*ignores_size)(const char *benchmark);
    /* Sets `fits_a_rule`, or bars a candidate that did not run as its settings say. */
    void (*examine)(const CpCase *tuned, CpCandidate *candidate, CpFindings *findings);
    /* Writes the file, and fills `variables` with what to export; "" stands for unset. */
    void (*write)(const GPtrArray *cases, const CpTuneOptions *options, FILE *out,
                  CpFields *variables, CpFindings *findings);
};

extern const CpLibrary cp_open_mpi, cp_nccl;

/* The runs' labels that are settings of the library; the data is the CpLibrary. */
gboolean cp_library_is_setting(const char *name, gconstpointer library);
