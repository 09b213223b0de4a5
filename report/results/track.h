/* A curve that has its points, and as yet no chart, name or colour. */
#pragma once
#include "analysis/series.h"
#include "report/chart.h"

enum { CP_TRACK_REFERENCES = 2 };

typedef struct {
    CpSeries series; /* labels and runs only; it comes first, so that tracks partition as series */
    GArray *points;  /* of CpPoint, in order of x */
    guint repeats;   /* the most samples behind one point */
    CpReference references[CP_TRACK_REFERENCES]; /* with lasting labels; NULL for none */
} CpTrack;

/* An array that owns tracks. */
GPtrArray *cp_tracks_new(void);

/* Adds a track that takes `labels` over, and has the runs of `source`. */
CpTrack *cp_tracks_add(GPtrArray *tracks, CpLabels *labels, const CpSeries *source);

/* Leaves out a value that is not finite. */
void cp_track_add(CpTrack *track, double x, CpSpread y, guint repeats);

/* Says in the track's name which size it shows. */
void cp_track_mark_size(CpTrack *track, gint64 size_bytes);

/* The distinct commands that measured it, or else the files that it came from. */
void cp_track_list_commands(const CpTrack *track, GPtrArray *commands);
