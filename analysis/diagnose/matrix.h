/* The pair measurements of one rail, as a graph of hosts. */
#pragma once
#include <glib.h>

/* Speeds are logarithms, so that a difference is a ratio; NAN where nothing was measured. */
typedef struct {
    guint32 partner;
    guint32 samples;
    float out, in; /* to and from the partner: the best of any repeats */
} CpLink;

typedef struct {
    GPtrArray *hosts; /* interned names */
    GPtrArray *links; /* for each host, a GArray of CpLink */
    GHashTable *numbers;
    /* Set by cp_matrix_finish. */
    double healthy; /* the speed of the links that are fine, even where those are the fewer */
    double noise;   /* the standard deviation of one of them */
    gsize pairs;
} CpMatrix;

CpMatrix *cp_matrix_new(void);
void cp_matrix_free(CpMatrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpMatrix, cp_matrix_free)

/* `from` and `to` are different interned strings. */
void cp_matrix_add(CpMatrix *matrix, const char *from, const char *to, double time_us);

/* Call once, after the last add. Links slower by less than `tolerance` count as fine. */
void cp_matrix_finish(CpMatrix *matrix, double tolerance);

static inline const CpLink *cp_matrix_links(const CpMatrix *matrix, guint host, guint *count)
{
    const GArray *links = matrix->links->pdata[host];
    *count = links->len;
    return (const CpLink *)(const void *)links->data;
}

/* The mean of the directions that were measured. */
double cp_link_speed(const CpLink *link);
