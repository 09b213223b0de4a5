/* How the readers fill a profile. Once the first pass has made it complete, whatever was not seen
 * then gives NULL, so that a recording that is still growing stays consistent. */
#pragma once
#include "recording/profile/profile.h"

typedef struct {
    char *path;
    gint64 good_bytes; /* as far as the first pass got */
} CpProfileFile;

struct CpProfileStore {
    GArray *files; /* of CpProfileFile */
    GHashTable *hosts, *operations, *notes;
    GStringChunk *texts;
    gboolean is_complete;
};

CpProfile *cp_profile_new(void);
const char *cp_profile_keep(CpProfile *profile, const char *text);

CpProfileHost *cp_profile_find_host(CpProfile *profile, const char *name);
CpProfileProcess *cp_profile_find_process(CpProfile *profile, CpProfileHost *host, int pid);
CpProfileSeries *cp_profile_find_series(CpProfile *profile, CpProfileHost *host,
                                        CpHostMetric metric, const char *subject);
CpProfileOperation *cp_profile_find_operation(CpProfile *profile, const char *name,
                                              CpActivity activity, gboolean on_gpu);

/* By UUID, or by number where `uuid` is "". A new one gets `number`, or the next that is free.
 * NULL for one more than a host can have. */
CpProfileGpu *cp_profile_find_gpu(CpProfile *profile, CpProfileHost *host, const char *uuid,
                                  guint number);

/* Equal notes become one. `host` may be NULL. */
void cp_profile_add_note(CpProfile *profile, const CpProfileHost *host, const char *source,
                         const char *format, ...) G_GNUC_PRINTF(4, 5);

void cp_profile_read_file(CpProfile *profile, CpProfileFile *file, const CpProfileVisitor *visitor,
                          gpointer data);

/* Times beyond this are damage; within it, sums of a few cannot overflow. */
#define CP_PROFILE_MAX_TIME_NS (G_GINT64_CONSTANT(1) << 60)

static inline gboolean cp_profile_is_time(gint64 time_ns)
{
    return time_ns >= 0 && time_ns <= CP_PROFILE_MAX_TIME_NS;
}
