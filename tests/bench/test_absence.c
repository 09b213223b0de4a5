#include "config.h"

#include <stdio.h>
#include <string.h>

#include "bench/ranks/absence.h"
#include "tests/unit.h"

enum { MOST = 8 };

static CpAbsence absence;

/* A letter for each process: its host, and its state. A digit is a position while polling, 'z' is
 * asleep at position 1, and '-' gives no answer. Gives 'x' for each absent process. */
static const char *absent_among(const char *hosts, const char *states)
{
    CpProcess processes[MOST] = {0};
    CpWhereabouts all[MOST] = {0};
    CpSession session = {.processes = (int)strlen(hosts), .all = processes};
    for (int i = 0; i < session.processes; i++) {
        processes[i].host[0] = hosts[i];
        session.nodes = hosts[i] - 'a' + 1;
        all[i] = (CpWhereabouts){.position = states[i] == 'z' ? '1' : (uint64_t)states[i],
                                 .answered = states[i] != '-',
                                 .asleep = states[i] == 'z'};
    }
    bool absent[MOST];
    absence = cp_absence_find(&session, all, absent);
    static char marks[MOST + 1];
    memset(marks, 0, sizeof marks);
    for (int i = 0; i < session.processes; i++)
        marks[i] = absence.count > 0 && absent[i] ? 'x' : '.';
    return marks;
}

START_TEST(a_silent_rank_is_blamed_before_those_that_wait_for_it)
{
    ck_assert_str_eq(absent_among("abcd", "21-2"), "..x.");
    ck_assert(absence.hosts_certain);
}
END_TEST

START_TEST(of_the_ranks_behind_a_sleeping_one_is_blamed)
{
    ck_assert_str_eq(absent_among("abcd", "2112"), ".xx.");
    ck_assert_str_eq(absent_among("abcd", "21z2"), "..x.");
    ck_assert_str_eq(absent_among("abcd", "111z"), "...x");
}
END_TEST

START_TEST(nobody_is_blamed_when_all_look_alike)
{
    ck_assert_str_eq(absent_among("abcd", "1111"), "....");
    ck_assert_str_eq(absent_among("abcd", "zzzz"), "....");
}
END_TEST

START_TEST(a_firewall_does_not_make_every_other_host_guilty)
{
    ck_assert_str_eq(absent_among("aabbcc", "11----"), "......");
    ck_assert_str_eq(absent_among("aabb", "11--"), "..xx");
    ck_assert(!absence.hosts_certain);
}
END_TEST

CP_TEST_SUITE("absence", a_silent_rank_is_blamed_before_those_that_wait_for_it,
              of_the_ranks_behind_a_sleeping_one_is_blamed, nobody_is_blamed_when_all_look_alike,
              a_firewall_does_not_make_every_other_host_guilty)
