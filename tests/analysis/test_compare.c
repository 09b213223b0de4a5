#include "config.h"

#include <math.h>

#include "analysis/compare/compare.h"
#include "tests/analysis/invent.h"
#include "tests/unit.h"

static CpResults *sides[CP_SIDES];
static CpRandom noise = {1};

static void add(CpSide side, CpInvented invented)
{
    sides[side] = sides[side] ? sides[side] : cp_results_new();
    invented.launches = invented.launches ? invented.launches : CP_RECOMMENDED_LAUNCHES;
    cp_invent_launches(sides[side], &noise, invented);
}

static CpOutcome *compare_with(const CpCompareOptions *options)
{
    CpOutcome *outcome = cp_compare(sides[CP_BASE], sides[CP_NEW], options);
    g_clear_pointer(&sides[CP_BASE], cp_results_free);
    g_clear_pointer(&sides[CP_NEW], cp_results_free);
    return outcome;
}

static CpOutcome *compare(CpInvented base, CpInvented new)
{
    add(CP_BASE, base);
    add(CP_NEW, new);
    return compare_with(NULL);
}

#define assert_verdict(outcome, verdict)                                                           \
    ck_assert_str_eq(json_string_value(json_object_get((outcome)->details, "verdict")), verdict)

START_TEST(a_system_is_the_same_as_itself)
{
    g_autoptr(CpOutcome) outcome = compare(OF(""), OF(""));
    ck_assert_str_eq(outcome->summary,
                     "Same. Of 18 sizes compared: 0 slower, 0 faster, 18 same, 0 not enough data.");
    ck_assert(cp_outcome_passed(outcome));
}
END_TEST

START_TEST(a_slowdown_is_named_with_its_sizes)
{
    g_autoptr(CpOutcome) outcome =
        compare(OF(""), OF("", .from = KIB, .to = 16 * KIB, .factor = 1.1));
    const CpFinding *found = cp_test_finding(outcome, "regression");
    ck_assert_str_eq(found->subject, "allreduce, 1 node, 2 ranks, 1 KiB to 16 KiB");
    ck_assert_double_eq_tol(cp_test_fact(found, "change_percent"), 10, 1.5);
    ck_assert(!cp_outcome_passed(outcome));
}
END_TEST

START_TEST(a_narrow_band_does_not_drag_in_its_neighbours)
{
    g_autoptr(CpOutcome) outcome = compare(OF(""), OF("", .from = KIB, .to = KIB, .factor = 1.6));
    ck_assert_ptr_nonnull(strstr(outcome->summary, "1 slower, 0 faster, 17 same"));
}
END_TEST

START_TEST(a_gain_passes_and_a_change_within_the_tolerance_is_none)
{
    g_autoptr(CpOutcome) faster = compare(OF(""), OF("", .factor = 0.8));
    assert_verdict(faster, "faster");
    ck_assert(cp_outcome_passed(faster));
    g_autoptr(CpOutcome) slight =
        compare(OF("", .noise = 0.001), OF("", .noise = 0.001, .factor = 1.03));
    assert_verdict(slight, "same");
}
END_TEST

START_TEST(one_launch_a_side_is_not_enough_and_says_what_to_run)
{
    g_autoptr(CpOutcome) outcome =
        compare(OF("", .launches = 1), OF("", .launches = 1, .factor = 1.1));
    assert_verdict(outcome, "not enough data");
    ck_assert_int_eq(cp_test_fact(cp_test_finding(outcome, "too_little_data"), "launches_needed"),
                     CP_RECOMMENDED_LAUNCHES);
    ck_assert(!cp_outcome_passed(outcome));

    g_autoptr(CpOutcome) level = compare(OF("", .launches = 1), OF("", .launches = 1));
    assert_verdict(level, "not enough data");
    ck_assert(cp_outcome_passed(level));

    add(CP_BASE, OF("", .launches = 1));
    add(CP_NEW, OF("", .launches = 1));
    g_autoptr(CpOutcome) strict =
        compare_with(&(CpCompareOptions){.tolerance_percent = 5, .strict = TRUE});
    ck_assert(!cp_outcome_passed(strict));
}
END_TEST

START_TEST(twice_the_time_never_passes)
{
    for (int trial = 0; trial < 120; trial++) {
        CpInvented base = {.launches = 1 + trial % 20, .noise = 0.1}, new = base;
        new.factor = 2;
        new.from = new.to = trial % 3 ? 0 : KIB;
        g_autoptr(CpOutcome) outcome = compare(base, new);
        ck_assert_msg(!cp_outcome_passed(outcome), "%d: %s", trial, outcome->summary);
    }
}
END_TEST

START_TEST(the_recommended_launches_of_a_noisy_system_seldom_fail)
{
    int alarms = 0;
    for (int trial = 0; trial < 200; trial++) {
        CpInvented noisy = {.noise = trial % 2 ? 0.08 : 0.03,
                            .wild_share = trial % 4 < 2 ? 0 : 0.1};
        g_autoptr(CpOutcome) outcome = compare(noisy, noisy);
        alarms += !cp_outcome_passed(outcome);
    }
    ck_assert_int_le(alarms, 10);
}
END_TEST

START_TEST(runs_of_one_launch_are_no_repetitions)
{
    g_autoptr(CpOutcome) outcome = compare(OF("launch=a"), OF("launch=b", .factor = 1.1));
    assert_verdict(outcome, "not enough data");
}
END_TEST

START_TEST(one_launch_on_gpus_shows_a_gross_slowdown_but_not_a_hiccup)
{
    g_autoptr(CpOutcome) gross =
        compare(OF("backend=nccl", 1), OF("backend=nccl", 1, .from = 256 * KIB, .factor = 1.4));
    assert_verdict(gross, "slower");
    ck_assert_ptr_nonnull(cp_test_finding(gross, "not_in_turns"));
    g_autoptr(CpOutcome) hiccup =
        compare(OF("backend=nccl", 1), OF("backend=nccl", 1, .from = KIB, .to = KIB, .factor = 2));
    assert_verdict(hiccup, "not enough data");
}
END_TEST

START_TEST(noise_over_many_sizes_is_seldom_called_slower)
{
    int alarms = 0;
    for (int trial = 0; trial < 300; trial++) {
        CpInvented noisy = {
            .launches = 2 + trial % 12, .noise = 0.08, .wild_share = trial % 2 * 0.2};
        g_autoptr(CpOutcome) outcome = compare(noisy, noisy);
        alarms += cp_test_finding(outcome, "regression") != NULL;
    }
    ck_assert_int_le(alarms, 9);
}
END_TEST

START_TEST(ten_percent_is_found_although_some_launches_are_wild)
{
    int found = 0;
    for (int trial = 0; trial < 100; trial++) {
        g_autoptr(CpOutcome) outcome =
            compare(OF("", .noise = 0.015, .wild_share = 0.05),
                    OF("", .noise = 0.015, .wild_share = 0.05, .from = 16 * KIB, .factor = 1.1));
        found += cp_test_finding(outcome, "regression") != NULL;
    }
    ck_assert_int_ge(found, 95);
}
END_TEST

START_TEST(a_slow_spell_neither_hides_a_regression_nor_passes_unsaid)
{
    add(CP_BASE, OF("", 4, .factor = 1.6));
    g_autoptr(CpOutcome) hidden = compare(OF("", 6), OF("", 10, .factor = 1.12));
    assert_verdict(hidden, "slower");

    add(CP_NEW, OF("", 4, .factor = 1.6));
    g_autoptr(CpOutcome) at_times = compare(OF(""), OF("", 6));
    assert_verdict(at_times, "not enough data");
    ck_assert_ptr_nonnull(strstr(cp_test_finding(at_times, "slow_launches")->message, "40%"));

    add(CP_BASE, OF("", 6, .factor = 1.6));
    g_autoptr(CpOutcome) lasting = compare(OF("", 4), OF("", 10, .factor = 1.6));
    assert_verdict(lasting, "not enough data");
}
END_TEST

START_TEST(launches_in_turns_cancel_drift)
{
    for (int i = 0; i < CP_RECOMMENDED_LAUNCHES; i++) {
        for (CpSide side = 0; side < CP_SIDES; side++) {
            g_autofree char *words = g_strdup_printf("started=2027-01-02T18:%02d:0%dZ", i, side);
            add(side, OF(words, 1, .factor = (1 + 0.1 * i) * (1 + 0.1 * side)));
        }
    }
    g_autoptr(CpOutcome) outcome = compare_with(NULL);
    ck_assert_ptr_nonnull(strstr(outcome->summary, "18 slower"));
    ck_assert_ptr_null(cp_test_finding(outcome, "not_in_turns"));
}
END_TEST

START_TEST(a_mean_far_above_the_median_is_stalls)
{
    g_autoptr(CpOutcome) outcome = compare(OF(""), OF("", .to = 64, .mean_factor = 1.8));
    ck_assert_str_eq(cp_test_finding(outcome, "stalls")->message,
                     "allreduce, 1 node, 2 ranks, 8 B to 64 B: stalls; the mean time is 1.80 times "
                     "the median, against 1.00 in BASE.");
    ck_assert_ptr_null(cp_test_finding(outcome, "regression"));
    ck_assert(!cp_outcome_passed(outcome));
    g_autoptr(CpOutcome) once =
        compare(OF("", .launches = 1), OF("", .launches = 1, .mean_factor = 1.8));
    ck_assert_int_eq(cp_test_finding(once, "stalls")->severity, CP_SEVERITY_FAILURE);
    g_autoptr(CpOutcome) hiccup =
        compare(OF("", .launches = 1), OF("", .launches = 1, .to = 8, .mean_factor = 1.8));
    ck_assert_int_eq(cp_test_finding(hiccup, "stalls")->severity, CP_SEVERITY_WARNING);
}
END_TEST

START_TEST(a_lower_bandwidth_is_slower_where_there_is_no_time)
{
    for (CpSide side = 0; side < CP_SIDES; side++) {
        sides[side] = cp_results_new();
        for (int i = 0; i < 5; i++) {
            CpMeasurement row = cp_measurement_empty();
            row.size_bytes = MIB;
            row.algbw_gb_s = (side == CP_NEW ? 20 : 25) + 0.01 * i;
            cp_rows_add(cp_invent_run(sides[side], "benchmark=bandwidth")->rows, &row);
        }
    }
    g_autoptr(CpOutcome) outcome = compare_with(NULL);
    ck_assert_double_eq_tol(cp_test_fact(cp_test_finding(outcome, "regression"), "change_percent"),
                            25, 0.1);
}
END_TEST

START_TEST(swept_settings_are_matched_one_by_one)
{
    add(CP_BASE, OF("env.NCCL_ALGO=Ring"));
    add(CP_NEW, OF("env.NCCL_ALGO=Tree", .factor = 0.6));
    add(CP_NEW, OF("env.NCCL_ALGO=NVLS"));
    g_autoptr(CpOutcome) outcome =
        compare(OF("env.NCCL_ALGO=Tree", .factor = 0.5), OF("env.NCCL_ALGO=Ring"));
    const CpFinding *found = cp_test_finding(outcome, "regression");
    ck_assert_ptr_nonnull(strstr(found->subject, "NCCL_ALGO=Tree"));
    ck_assert_double_eq_tol(cp_test_fact(found, "change_percent"), 20, 2);
    ck_assert_ptr_nonnull(strstr(cp_test_finding(outcome, "only_in_new")->message, "NVLS"));
}
END_TEST

START_TEST(other_hosts_versions_and_settings_are_listed_not_refused)
{
    g_autoptr(CpOutcome) outcome =
        compare(OF("info.nccl_version=2.27"), OF("info.nccl_version=2.28 hosts=n2 env.X=1"));
    assert_verdict(outcome, "same");
    g_autofree char *listed =
        json_dumps(json_object_get(outcome->details, "differences"), JSON_COMPACT);
    ck_assert_str_eq(listed,
                     "[{\"name\":\"env.X\",\"new\":\"1\"},"
                     "{\"name\":\"hosts\",\"base\":\"n1\",\"new\":\"n2\"},"
                     "{\"name\":\"info.nccl_version\",\"base\":\"2.27\",\"new\":\"2.28\"}]");
}
END_TEST

START_TEST(a_test_on_each_node_is_compared_node_by_node)
{
    add(CP_BASE, OF("job=a hosts=n1"));
    add(CP_NEW, OF("job=b hosts=n1"));
    g_autoptr(CpOutcome) outcome =
        compare(OF("job=a hosts=n2"), OF("job=b hosts=n2", .factor = 1.1));
    ck_assert_str_eq(cp_test_finding(outcome, "regression")->subject,
                     "allreduce, 1 node, 2 ranks, n2, 8 B to 1 MiB");
}
END_TEST

START_TEST(what_new_lacks_fails_unless_allowed)
{
    g_autoptr(CpOutcome) sizes = compare(OF(""), OF("", .largest = 256 * KIB));
    ck_assert_ptr_nonnull(strstr(cp_test_finding(sizes, "missing")->message, "512 KiB to 1 MiB"));
    assert_verdict(sizes, "failed");

    add(CP_BASE, OF("benchmark=alltoall"));
    g_autoptr(CpOutcome) test = compare(OF(""), OF(""));
    ck_assert(!cp_outcome_passed(test));

    add(CP_BASE, OF(""));
    add(CP_NEW, OF("", .largest = KIB));
    g_autoptr(CpOutcome) allowed =
        compare_with(&(CpCompareOptions){.tolerance_percent = 5, .allow_missing = TRUE});
    ck_assert(cp_outcome_passed(allowed));
}
END_TEST

START_TEST(one_bad_launch_among_good_ones_fails)
{
    const CpInvented bad[] = {OF("status=timeout", 1), OF("status=truncated", 1),
                              OF("", 1, .wrong = 1)};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        add(CP_NEW, bad[i]);
        g_autoptr(CpOutcome) outcome = compare(OF(""), OF(""));
        ck_assert_int_eq(cp_test_finding(outcome, "failed_run")->severity, CP_SEVERITY_FAILURE);
    }
}
END_TEST

START_TEST(nothing_in_common_is_no_pass)
{
    g_autoptr(CpOutcome) outcome = compare(OF("status=failed"), OF("status=failed"));
    ck_assert_ptr_nonnull(cp_test_finding(outcome, "still_failing"));
    ck_assert(!cp_outcome_passed(outcome));
}
END_TEST

START_TEST(one_launch_over_sockets_fails)
{
    add(CP_NEW, OF("nodes=2 info.network=Socket", 1));
    g_autoptr(CpOutcome) outcome =
        compare(OF("nodes=2 info.network=IB"), OF("nodes=2 info.network=IB"));
    ck_assert_int_eq(cp_test_finding(outcome, "transport")->severity, CP_SEVERITY_FAILURE);
}
END_TEST

CP_TEST_SUITE("compare", a_system_is_the_same_as_itself, a_slowdown_is_named_with_its_sizes,
              twice_the_time_never_passes, the_recommended_launches_of_a_noisy_system_seldom_fail,
              a_narrow_band_does_not_drag_in_its_neighbours,
              a_gain_passes_and_a_change_within_the_tolerance_is_none,
              one_launch_a_side_is_not_enough_and_says_what_to_run,
              runs_of_one_launch_are_no_repetitions,
              one_launch_on_gpus_shows_a_gross_slowdown_but_not_a_hiccup,
              noise_over_many_sizes_is_seldom_called_slower,
              ten_percent_is_found_although_some_launches_are_wild, launches_in_turns_cancel_drift,
              a_slow_spell_neither_hides_a_regression_nor_passes_unsaid,
              a_mean_far_above_the_median_is_stalls,
              a_lower_bandwidth_is_slower_where_there_is_no_time,
              swept_settings_are_matched_one_by_one,
              other_hosts_versions_and_settings_are_listed_not_refused,
              a_test_on_each_node_is_compared_node_by_node, what_new_lacks_fails_unless_allowed,
              one_bad_launch_among_good_ones_fails, nothing_in_common_is_no_pass,
              one_launch_over_sockets_fails)
