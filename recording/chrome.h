/* Streams a trace in Chrome's JSON format, which Perfetto opens. Times are since the recording
 * began (recording/clocks.h). Write errors stay in the stream, for its owner to check. */
#pragma once
#include <stdio.h>

#include "core/jsonl.h"
#include "recording/clocks.h"

typedef struct CpChrome CpChrome;

CpChrome *cp_chrome_begin(FILE *out, const CpClocks *clocks);
void cp_chrome_end(CpChrome *chrome); /* Completes the file, and frees `chrome`. */

/* The track `name` under the heading `group` ("gpu01", "rank 3 on gpu01"); made on first use. */
guint cp_chrome_track(CpChrome *chrome, const char *group, const char *name);

/* Add the details of the next span to this, with cp_jsonl_text and its kin. */
CpJsonl *cp_chrome_details(CpChrome *chrome);

/* Spans that overlap are spread over several rows of their track. */
void cp_chrome_span(CpChrome *chrome, guint track, const char *name, gint64 start_ns,
                    gint64 duration_ns);

/* A point of the curve that `track` is. */
void cp_chrome_counter(CpChrome *chrome, guint track, gint64 time_ns, double value);

/* Adds every traced event, the unfinished ones too. FALSE if there was none with a start. */
gboolean cp_chrome_add_traces(CpChrome *chrome, CpRecording *recording);
