/* Reports and exports of what `commsperf record` kept. */
#pragma once
#include "core/flags.h"
#include "recording/profile/profile.h"
#include "report/document.h"

typedef struct {
    CpWords cpu_filters, gpu_filters; /* each as typed: "keyword:colour,keyword:colour" */
    int64_t rows;                     /* 0 for the default */
    bool with_gui;
    CpFlag flags[8]; /* the table that sets the above */
} CpProfileView;

/* The view must not move afterwards. */
void cp_profile_view_init(CpProfileView *view);
void cp_profile_view_clear(CpProfileView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpProfileView, cp_profile_view_clear)

/* False, with `error` set, for a bad filter. */
gboolean cp_profile_view_check(const CpProfileView *view, GError **error);

/* Adds the verdict, the timeline and the views. `view` has passed its check. */
void cp_report_profile(CpDocument *document, CpProfile *profile, const CpProfileView *view);

/* Every sample, reading and span. The caller checks the stream for errors. */
void cp_profile_write_chrome(CpProfile *profile, FILE *out);
void cp_profile_write_csv(CpProfile *profile, FILE *out);
