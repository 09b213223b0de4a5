#include "config.h"
#include "bench/pairs/schedule.h"

#include <stdbool.h>

#include "core/random.h"
#include "tests/unit.h"

enum { MOST = 41 };

static void count_meetings(int nodes, const int *partners, int met[MOST][MOST])
{
    for (int a = 0; a < nodes; a++) {
        if (partners[a] == CP_IDLE)
            continue;
        ck_assert(partners[a] >= 0 && partners[a] < nodes && partners[a] != a);
        ck_assert_int_eq(partners[partners[a]], a);
        met[a][partners[a]]++;
    }
}

static void play(CpPairsMode mode, int nodes, int met[MOST][MOST])
{
    int partners[MOST];
    for (int round = 0; round < cp_schedule_rounds(mode, nodes); round++) {
        cp_schedule_round(mode, nodes, round, partners);
        count_meetings(nodes, partners, met);
    }
}

START_TEST(every_pair_meets_once_in_the_fewest_rounds)
{
    for (int nodes = 2; nodes <= MOST; nodes++) {
        int met[MOST][MOST] = {{0}};
        play(CP_PAIRS_ALL, nodes, met);
        ck_assert_int_eq(cp_schedule_rounds(CP_PAIRS_ALL, nodes), nodes % 2 ? nodes : nodes - 1);
        for (int a = 0; a < nodes; a++)
            for (int b = 0; b < nodes; b++)
                ck_assert(met[a][b] == (a != b));
    }
}
END_TEST

START_TEST(screening_gives_every_node_three_partners)
{
    for (int nodes = 4; nodes <= MOST; nodes++) {
        int met[MOST][MOST] = {{0}};
        play(CP_PAIRS_SCREEN, nodes, met);
        for (int a = 0; a < nodes; a++) {
            int partners = 0;
            for (int b = 0; b < nodes; b++)
                partners += met[a][b] > 0;
            ck_assert_msg(partners >= 3, "node %d of %d has %d partners", a, nodes, partners);
        }
    }
    ck_assert_int_eq(cp_schedule_rounds(CP_PAIRS_SCREEN, 4096), 4);
}
END_TEST

START_TEST(follow_ups_pair_only_suspects)
{
    CpRandom random = {8};
    for (int trial = 0; trial < 100; trial++) {
        int nodes = 3 + (int)cp_random_below(&random, MOST - 2), partners[MOST];
        bool suspect[MOST] = {false};
        CpNodePair slow[4];
        for (int i = 0; i < 4; i++) {
            slow[i].a = (int)cp_random_below(&random, (uint64_t)nodes - 1);
            slow[i].b = slow[i].a + 1;
            suspect[slow[i].a] = suspect[slow[i].b] = true;
        }
        int met[MOST][MOST] = {{0}};
        cp_schedule_follow_up(nodes, slow, 4, trial % CP_SCHEDULE_FOLLOW_UPS, partners);
        count_meetings(nodes, partners, met);
        int busy = 0;
        for (int a = 0; a < nodes; a++) {
            busy += partners[a] != CP_IDLE;
            ck_assert(partners[a] == CP_IDLE || suspect[a] || suspect[partners[a]]);
        }
        ck_assert_int_ge(busy, 2);
    }
}
END_TEST

CP_TEST_SUITE("schedule", every_pair_meets_once_in_the_fewest_rounds,
              screening_gives_every_node_three_partners, follow_ups_pair_only_suspects)
