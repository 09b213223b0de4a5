/* Who meets whom in each round. A round is an array with each node's partner, or CP_IDLE. */
#pragma once

enum { CP_IDLE = -1 };

typedef enum { CP_PAIRS_SCREEN, CP_PAIRS_ALL } CpPairsMode;

/* All pairs take nodes - 1 rounds, or one more for an odd count. Screening takes at most four. */
int cp_schedule_rounds(CpPairsMode mode, int nodes);
void cp_schedule_round(CpPairsMode mode, int nodes, int round, int *partners);

typedef struct {
    int a, b;
} CpNodePair;

enum { CP_SCHEDULE_FOLLOW_UPS = 4 };

/* A further round for the nodes of the `slow` pairs only. Even rounds repeat those pairs, which
 * tells a hiccup from a fault; odd rounds bring other partners, which tells a node from a link. */
void cp_schedule_follow_up(int nodes, const CpNodePair *slow, int slow_count, int round,
                           int *partners);
