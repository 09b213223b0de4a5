/* What commsperf-memcpy's figures rest on: its check, its streaming copy, its chain and its walk.
 */
#include "config.h"

#include <stdlib.h>

#include "bench/copy/chain.h"
#include "bench/copy/route.h"
#include "bench/copy/streaming.h"
#include "bench/copy/team.h"
#include "tests/unit.h"

enum { BYTES = 16384, OFFSET = 512 };

static CpRegion filled_region(void)
{
    CpRegion region = {.kind = &cp_host_memory};
    ck_assert(cp_region_allocate(&region, BYTES, NULL) && region.start);
    ck_assert(cp_region_fill(&region, NULL));
    return region;
}

static int64_t wrong_after(int64_t asked, int64_t copied, int64_t source_offset)
{
    CpRegion from = filled_region(), to = filled_region();
    int64_t wrong = 0;
    ck_assert(cp_region_spoil(&to, OFFSET, asked, NULL));
    memcpy(to.start + OFFSET, from.start + source_offset, copied);
    ck_assert(cp_region_check(&to, OFFSET, asked, &wrong, NULL));
    cp_region_release(&from);
    cp_region_release(&to);
    return wrong;
}

START_TEST(the_check_counts_each_byte_too_few_or_too_many)
{
    static const int64_t sizes[] = {1, 2, 7, 8, 9, 255, 256, 257, 4096, 10001};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        ck_assert_int_eq(wrong_after(sizes[i], sizes[i], OFFSET), 0);
        ck_assert_int_eq(wrong_after(sizes[i], sizes[i] - 1, OFFSET), 1);
        ck_assert_int_eq(wrong_after(sizes[i], sizes[i] + 3, OFFSET), 3);
        ck_assert_int_eq(wrong_after(sizes[i], 0, OFFSET), sizes[i]);
    }
    ck_assert_int_gt(wrong_after(4096, 4096, OFFSET + 4096), 4000);
}
END_TEST

START_TEST(a_streaming_copy_is_exact_at_every_alignment)
{
    CpRegion from = filled_region();
    _Alignas(64) unsigned char to[512], expected[512];
    int differing = 0;
    for (size_t start = 0; start < 64; start++) {
        for (size_t bytes = 0; bytes < 400; bytes++) {
            memset(to, 0, sizeof to);
            memset(expected, 0, sizeof expected);
            cp_streaming_copy(to + start, from.start + bytes % 67, bytes);
            cp_streaming_finish();
            memcpy(expected + start, from.start + bytes % 67, bytes);
            differing += memcmp(to, expected, sizeof to) != 0;
        }
    }
    ck_assert_int_eq(differing, 0);
    cp_region_release(&from);
}
END_TEST

START_TEST(a_long_streaming_copy_leaves_no_gap_between_its_halves)
{
    CpRegion from = {.kind = &cp_host_memory}, to = from;
    ck_assert(cp_region_allocate(&from, 1 << 18, NULL) && cp_region_allocate(&to, 1 << 18, NULL));
    ck_assert(cp_region_fill(&from, NULL));
    int64_t wrong = 0;
    for (int64_t bytes = 65000; bytes < 200000; bytes += 3331) {
        ck_assert(cp_region_spoil(&to, 0, bytes, NULL));
        cp_streaming_copy(to.start, from.start, bytes);
        cp_streaming_finish();
        ck_assert(cp_region_check(&to, 0, bytes, &wrong, NULL));
    }
    ck_assert_int_eq(wrong, 0);
    cp_region_release(&from);
    cp_region_release(&to);
}
END_TEST

START_TEST(a_chain_is_one_cycle_through_every_line_with_no_steady_stride)
{
    static const int64_t lengths[] = {8, 9, 100, 1024, 5000};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        int64_t links = lengths[i], steps = 0, repeated_strides = 0, last_stride = 0;
        CpChain chain = {calloc(links, CP_CHAIN_LINK_BYTES), links};
        cp_chain_write(chain, 0, 1);
        void **start = cp_chain_link(chain, 0), **link = start;
        do {
            int64_t stride = (char *)*link - (char *)link;
            repeated_strides += stride == last_stride;
            last_stride = stride;
            link = (void **)*link;
        } while (++steps <= links && link != start);
        ck_assert_int_eq(steps, links);
        ck_assert_int_le(repeated_strides, 4 + links / 100);
        ck_assert_ptr_eq(cp_chain_follow(start, 3 * links + 5), cp_chain_link(chain, 5));
        free(chain.buffer);
    }
}
END_TEST

START_TEST(a_walk_rotates_and_wraps_before_the_end)
{
    CpWalk walk = {.bytes = 300, .offset = 256, .stride = 512, .last_offset = 1024};
    static const int64_t expected[] = {256, 768, 0, 512, 1024, 0};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        ck_assert_int_eq(cp_walk_next(&walk), expected[i]);
}
END_TEST

static void note_cpu(const void *context, int member)
{
    (*(int *const *)context)[member] = sched_getcpu();
}

START_TEST(each_member_of_a_team_has_a_cpu_of_its_own)
{
    cpu_set_t cpus, seen;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    int members = CPU_COUNT(&cpus), *ran_on = calloc(members, sizeof *ran_on);
    CpTeam *team = cp_team_start(&cpus, members, NULL);
    ck_assert_int_gt(cp_team_run(team, note_cpu, (const void *)&ran_on), 0);
    CPU_ZERO(&seen);
    for (int i = 0; i < members; i++)
        CPU_SET(ran_on[i], &seen);
    ck_assert(CPU_EQUAL(&seen, &cpus));
    cp_team_free(team);
    free(ran_on);
}
END_TEST

CP_TEST_SUITE("memory", the_check_counts_each_byte_too_few_or_too_many,
              a_streaming_copy_is_exact_at_every_alignment,
              a_long_streaming_copy_leaves_no_gap_between_its_halves,
              a_chain_is_one_cycle_through_every_line_with_no_steady_stride,
              a_walk_rotates_and_wraps_before_the_end, each_member_of_a_team_has_a_cpu_of_its_own)
