#include "config.h"
#include "bench/pairs/schedule.h"

#include <stdbool.h>

enum { SCREEN_ROUNDS = 4, SUSPECT = -2 };

static int all_pairs_rounds(int nodes)
{
    return nodes < 2 ? 0 : nodes - 1 + nodes % 2;
}

static bool screens(CpPairsMode mode, int nodes)
{
    return mode == CP_PAIRS_SCREEN && nodes > SCREEN_ROUNDS + 2;
}

int cp_schedule_rounds(CpPairsMode mode, int nodes)
{
    return screens(mode, nodes) ? SCREEN_ROUNDS : all_pairs_rounds(nodes);
}

static void join(int *partners, int a, int b)
{
    partners[a] = b;
    partners[b] = a;
}

/* A round-robin tournament: on an odd circle, a meets b when a + b is the round. Whoever would
 * meet themselves meets the one node outside the circle, if there is one. */
static void plan_tournament(int nodes, int round, int *partners)
{
    int circle = all_pairs_rounds(nodes);
    for (int a = 0; a < circle; a++) {
        int b = (round - a + circle) % circle;
        if (b != a)
            partners[a] = b;
        else if (circle < nodes)
            join(partners, a, circle);
    }
}

/* Two rounds between neighbours, which usually share a switch, and two across half of the
 * cluster, which usually do not. With an odd count, a different node rests in each. */
static void plan_screening(int nodes, int round, int *partners)
{
    int half = nodes / 2, odd = nodes % 2;
    for (int i = 0; i < half; i++) {
        if (round < 2)
            join(partners, 2 * i + round, (2 * i + round + 1) % nodes);
        else if (round == 2)
            join(partners, i, half + odd + i);
        else
            join(partners, i + 2 * odd, (half + (i + (half + 1) / 2) % half + 2 * odd) % nodes);
    }
}

static void rest_all(int nodes, int *partners)
{
    for (int node = 0; node < nodes; node++)
        partners[node] = CP_IDLE;
}

void cp_schedule_round(CpPairsMode mode, int nodes, int round, int *partners)
{
    rest_all(nodes, partners);
    if (screens(mode, nodes))
        plan_screening(nodes, round, partners);
    else
        plan_tournament(nodes, round, partners);
}

static void repeat_pairs(const CpNodePair *slow, int count, bool backwards, int *partners)
{
    for (int i = 0; i < count; i++) {
        CpNodePair pair = slow[backwards ? count - 1 - i : i];
        if (partners[pair.a] == CP_IDLE && partners[pair.b] == CP_IDLE)
            join(partners, pair.a, pair.b);
    }
}

/* Gives each suspect the first free node from `offset` places on. */
static void bring_witnesses(int nodes, const CpNodePair *slow, int count, int offset, int *partners)
{
    for (int i = 0; i < count; i++)
        partners[slow[i].a] = partners[slow[i].b] = SUSPECT;
    for (int node = 0; node < nodes; node++) {
        for (int step = 0; partners[node] == SUSPECT && step < nodes; step++) {
            int witness = (node + offset + step) % nodes;
            if (partners[witness] == CP_IDLE)
                join(partners, node, witness);
        }
    }
    /* Where most nodes are suspects, those left over meet each other. */
    for (int node = 0; node < nodes; node++) {
        for (int step = 0; partners[node] == SUSPECT; step++) {
            int other = (node + offset + step) % nodes;
            if (step == nodes)
                partners[node] = CP_IDLE;
            else if (other != node && partners[other] == SUSPECT)
                join(partners, node, other);
        }
    }
}

void cp_schedule_follow_up(int nodes, const CpNodePair *slow, int slow_count, int round,
                           int *partners)
{
    rest_all(nodes, partners);
    if (round % 2 == 0)
        repeat_pairs(slow, slow_count, round % 4 == 2, partners);
    else
        bring_witnesses(nodes, slow, slow_count, round == 1 ? 2 : nodes / 3 + 1, partners);
}
