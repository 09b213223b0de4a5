/* The rows of the timeline, and the data that report/profile/timeline.js draws in them. */
#pragma once
#include <jansson.h>

#include "recording/profile/profile.h"

/* Arrays of numbers travel as base64 of their little-endian bytes. */
static inline json_t *cp_lanes_pack(gconstpointer data, gsize bytes)
{
    g_autofree char *text = bytes ? g_base64_encode(data, bytes) : g_strdup("");
    return json_string_nocheck(text);
}

/* Times travel as 32-bit fractions of the recording. */
static inline guint32 cp_lanes_tick(const CpProfile *profile, gint64 time_ns)
{
    double fraction =
        (double)(time_ns - profile->start_ns) / (double)(profile->end_ns - profile->start_ns);
    return (guint32)(CLAMP(fraction, 0, 1) * G_MAXUINT32);
}

/* Adds a lane of `kind` to the array `lanes`, and returns it. The page orders them by group. */
static inline json_t *cp_lanes_add(json_t *lanes, const CpProfileHost *host, const char *group,
                                   const char *kind, const char *name)
{
    json_t *lane =
        json_pack("{ssssssss}", "host", host->name, "group", group, "kind", kind, "name", name);
    json_array_append_new(lanes, lane);
    return lane;
}

/* Each adds its lanes, and what they share, to `page`. What exceeds a fixed budget is thinned. */
void cp_lanes_add_curves(CpProfile *profile, json_t *page);
void cp_lanes_add_samples(CpProfile *profile, json_t *page);
void cp_lanes_add_spans(CpProfile *profile, json_t *page);
