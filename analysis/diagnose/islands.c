#include "config.h"
#include "analysis/diagnose/islands.h"

#include <math.h>

#define NO_ISLAND G_MAXUINT

typedef struct {
    const CpMatrix *matrix;
    double slow_limit;
    CpIslands *islands;
    guint placed;
    double *votes;    /* by host: how fast its links to the growing island are, summed */
    guint *voting_on; /* by host: the island that its votes are about */
    guint *neighbours, neighbour_count;
} Growth;

static void admit(Growth *growth, guint host)
{
    CpIslands *islands = growth->islands;
    islands->of_host[host] = islands->count;
    islands->members[growth->placed++] = host;

    /* No link may outvote another, however slow it is. */
    double most = growth->matrix->healthy - growth->slow_limit;
    guint count;
    const CpLink *links = cp_matrix_links(growth->matrix, host, &count);
    for (const CpLink *link = links; link < links + count; link++) {
        guint partner = link->partner;
        if (islands->of_host[partner] != NO_ISLAND)
            continue;
        if (growth->voting_on[partner] != islands->count) {
            growth->voting_on[partner] = islands->count;
            growth->votes[partner] = 0;
            growth->neighbours[growth->neighbour_count++] = partner;
        }
        double margin = cp_link_speed(link) - growth->slow_limit;
        growth->votes[partner] += CLAMP(margin, -most, most);
    }
}

/* Admits the best-connected neighbour each time, rather than any with one fast link: among
 * millions of noisy pairs, some slow ones always look fast. */
static void grow_island(Growth *growth, guint seed)
{
    growth->neighbour_count = 0;
    admit(growth, seed);
    while (growth->neighbour_count > 0) {
        guint *best = growth->neighbours, *end = growth->neighbours + growth->neighbour_count;
        for (guint *neighbour = best + 1; neighbour < end; neighbour++)
            if (growth->votes[*neighbour] > growth->votes[*best])
                best = neighbour;
        guint host = *best;
        if (growth->votes[host] <= 0)
            break;
        *best = growth->neighbours[--growth->neighbour_count];
        admit(growth, host);
    }
    growth->islands->starts[++growth->islands->count] = growth->placed;
}

CpIslands *cp_islands_find(const CpMatrix *matrix, double slow_limit)
{
    guint hosts = matrix->hosts->len;
    CpIslands *islands = g_new(CpIslands, 1);
    *islands = (CpIslands){0, g_new(guint, hosts), g_new(guint, hosts), g_new0(guint, hosts + 1)};
    g_autofree double *votes = g_new(double, hosts);
    g_autofree guint *voting_on = g_new(guint, hosts), *neighbours = g_new(guint, hosts);
    for (guint host = 0; host < hosts; host++)
        islands->of_host[host] = voting_on[host] = NO_ISLAND;

    Growth growth = {matrix, slow_limit, islands, 0, votes, voting_on, neighbours, 0};
    for (guint host = 0; host < hosts; host++)
        if (islands->of_host[host] == NO_ISLAND)
            grow_island(&growth, host);
    return islands;
}

void cp_islands_free(CpIslands *islands)
{
    g_free(islands->of_host);
    g_free(islands->members);
    g_free(islands->starts);
    g_free(islands);
}
