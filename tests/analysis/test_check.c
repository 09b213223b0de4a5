/* The healthy figures are those published for HGX A100, H100 and H200 systems: docs/check.md. */
#include "config.h"

#include <math.h>

#include "analysis/check/check.h"
#include "tests/analysis/invent.h"
#include "tests/unit.h"

#define ONE_NODE "nodes=1 ranks=8 hosts=n1 "
#define TWO_NODES "nodes=2 ranks=16 hosts=n[1-2] "
#define FOUR_NODES "nodes=4 ranks=32 hosts=n[1-4] "
#define RING "env.NCCL_ALGO=Ring "
#define RAILS "info.groups=8 info.group_ranks=2 info.group_nodes=2 "

static CpResults *results;

static CpMeasurement row_of(gint64 size_bytes, double busbw_gb_s)
{
    CpMeasurement row = cp_measurement_empty();
    row.size_bytes = size_bytes;
    row.busbw_gb_s = busbw_gb_s;
    row.wrong = 0;
    return row;
}

static void add_row(const char *words, CpMeasurement row)
{
    results = results ? results : cp_results_new();
    g_autofree char *all = g_strconcat("benchmark=allreduce backend=nccl ", words, NULL);
    cp_rows_add(cp_invent_run(results, all)->rows, &row);
}

static void add(const char *words, double busbw_gb_s)
{
    add_row(words, row_of(16 * GIB, busbw_gb_s));
}

static CpOutcome *check_with(const char *system, const CpCheckOptions *options)
{
    g_autoptr(CpHardware) hardware =
        cp_hardware_load(CP_SOURCE_DIR "/tests/analysis/systems.yaml", system, NULL);
    ck_assert_ptr_nonnull(hardware);
    CpCheckOptions listing = options ? *options : (CpCheckOptions){0};
    listing.lists_results = TRUE;
    CpOutcome *outcome = cp_check(results, hardware, &listing);
    g_clear_pointer(&results, cp_results_free);
    return outcome;
}

/* "n1=pass n2=fail", and then whether the check as a whole passed. */
static const char *verdicts(const char *system)
{
    g_autoptr(CpOutcome) outcome = check_with(system, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    const json_t *hosts = json_object_get(outcome->details, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        g_string_append_printf(text, "%s=%s ", json_string_value(json_object_get(host, "host")),
                               json_string_value(json_object_get(host, "verdict")));
    }
    g_string_append(text, cp_outcome_passed(outcome) ? "accepted" : "refused");
    return g_intern_string(text->str);
}

START_TEST(published_healthy_figures_pass)
{
    add(ONE_NODE, 480);
    add(ONE_NODE RING, 368);
    add(ONE_NODE "benchmark=allgather", 361);
    add(ONE_NODE "benchmark=reduce_scatter", 363);
    ck_assert_str_eq(verdicts("h100"), "n1=pass accepted");
    add(TWO_NODES, 487);
    add_row(FOUR_NODES RING, row_of(4 * GIB, 365));
    add(FOUR_NODES, 320);
    ck_assert_str_eq(verdicts("h100"), "n1=pass n2=pass n3=pass n4=pass accepted");
    add(ONE_NODE, 235);
    ck_assert_str_eq(verdicts("a100"), "n1=pass accepted");
    add(TWO_NODES RING, 192);
    ck_assert_str_eq(verdicts("a100"), "n1=pass n2=pass accepted");
}
END_TEST

START_TEST(one_nic_in_eight_lost_fails_even_if_the_rest_run_at_the_wire_rate)
{
    add(TWO_NODES RING, 350);
    ck_assert_str_eq(verdicts("h100"), "n1=fail n2=fail refused");
    add(TWO_NODES "benchmark=alltoall", 93.75 * 7 / 8);
    ck_assert_str_eq(verdicts("h100"), "n1=fail n2=fail refused");
    add(TWO_NODES "benchmark=alltoall", 88);
    ck_assert_str_eq(verdicts("h100"), "n1=pass n2=pass accepted");
}
END_TEST

START_TEST(one_slow_rail_fails_although_the_average_is_good)
{
    for (int slow = 0; slow <= 1; slow++) {
        for (int rail = 0; rail < 8; rail++) {
            CpMeasurement row = row_of(8 * GIB, slow && rail == 5 ? 35 : 48.5);
            row.group = (char[]){(char)('0' + rail), '\0'};
            add_row(TWO_NODES RAILS, row);
        }
        ck_assert_str_eq(verdicts("h100"),
                         slow ? "n1=fail n2=fail refused" : "n1=pass n2=pass accepted");
    }
}
END_TEST

START_TEST(tcp_fails_by_its_figure_and_by_its_name)
{
    add(TWO_NODES, 9);
    ck_assert_str_eq(verdicts("h100"), "n1=fail n2=fail refused");
    add_row(TWO_NODES "info.network=Socket", row_of(KIB, 0.01));
    ck_assert_str_eq(verdicts("h100"), "n1=fail n2=fail refused");
}
END_TEST

START_TEST(a_two_node_allreduce_leaves_the_network_untested_and_says_why)
{
    add(TWO_NODES, 487);
    ck_assert_str_eq(verdicts("h100"), "n1=untested n2=untested refused");
    add(TWO_NODES, 487);
    g_autoptr(CpOutcome) outcome = check_with("h100", NULL);
    const CpFinding *figure = cp_test_finding(outcome, "within_limit");
    ck_assert_ptr_nonnull(strstr(figure->message, "a two-node allreduce can hide a weak NIC"));
    ck_assert_double_eq_tol(cp_test_fact(figure, "ratio"), 487.0 / 477, 1e-6);
}
END_TEST

START_TEST(small_unchecked_or_impossible_figures_prove_nothing)
{
    CpMeasurement unchecked = row_of(16 * GIB, 370);
    unchecked.wrong = CP_NO_INTEGER;
    const CpMeasurement rows[] = {row_of(128 * MIB, 370), unchecked, row_of(16 * GIB, 480)};
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        add_row(TWO_NODES RING, rows[i]);
        ck_assert_str_eq(verdicts("h100"), "n1=untested n2=untested refused");
    }
}
END_TEST

START_TEST(good_launches_do_not_hide_a_bad_one)
{
    for (int i = 0; i < 5; i++)
        add(ONE_NODE, i == 2 ? 400 : 480);
    ck_assert_str_eq(verdicts("h100"), "n1=fail refused");
    add(ONE_NODE, 480);
    add(ONE_NODE "status=timeout", 480);
    ck_assert_str_eq(verdicts("h100"), "n1=fail refused");
}
END_TEST

START_TEST(each_host_gets_its_own_verdict)
{
    add(FOUR_NODES RING, 370);
    add(ONE_NODE, 480);
    add(ONE_NODE "hosts=n2", 300);
    add(ONE_NODE "hosts=n3", 480);
    ck_assert_str_eq(verdicts("h100"), "n1=pass n3=pass n2=fail n4=untested refused");
}
END_TEST

START_TEST(a_host_that_was_asked_for_and_never_ran_is_untested)
{
    add(TWO_NODES RING, 370);
    g_autoptr(CpOutcome) outcome = check_with("h100", &(CpCheckOptions){.hosts = "n[1-3]"});
    ck_assert_str_eq(outcome->summary, "NOT ACCEPTED. Hosts: 2 pass, 0 fail, 1 untested. Not "
                                       "tested everywhere: nvlink, network, memory.");
}
END_TEST

START_TEST(memory_passes_only_when_every_gpu_does)
{
    for (int gpus = 7; gpus <= 8; gpus++) {
        add(ONE_NODE, 480);
        for (int gpu = 0; gpu < gpus; gpu++) {
            CpMeasurement row = row_of(4 * GIB, 2950);
            row.direction = "d2d";
            row.device = (char[]){(char)('0' + gpu), '\0'};
            add_row("benchmark=memcpy backend=cuda hosts=n1", row);
        }
        ck_assert_str_eq(verdicts("h100"), gpus == 8 ? "n1=pass accepted" : "n1=untested refused");
    }
}
END_TEST

START_TEST(no_expectation_is_no_pass)
{
    add(ONE_NODE, 480);
    g_autoptr(CpOutcome) outcome = check_with("bare", NULL);
    ck_assert_int_eq(cp_test_finding(outcome, "no_expectation")->severity, CP_SEVERITY_FAILURE);
}
END_TEST

START_TEST(own_limits_pass_fail_and_must_find_a_result)
{
    CpMeasurement row = row_of(8, 0);
    row.time_us = 39;
    add_row(TWO_NODES, row);
    ck_assert(g_str_has_suffix(verdicts("limited"), "refused"));
    row.size_bytes = 1024;
    add_row(TWO_NODES, row);
    ck_assert_str_eq(verdicts("limited"), "n1=pass n2=pass accepted");
    row.time_us = 41;
    add_row(TWO_NODES, row);
    ck_assert_str_eq(verdicts("limited"), "n1=fail n2=fail refused");
    add(TWO_NODES, 487);
    ck_assert_str_eq(verdicts("limited"), "n1=untested n2=untested refused");
}
END_TEST

CP_TEST_SUITE("check", published_healthy_figures_pass,
              one_nic_in_eight_lost_fails_even_if_the_rest_run_at_the_wire_rate,
              one_slow_rail_fails_although_the_average_is_good,
              tcp_fails_by_its_figure_and_by_its_name,
              a_two_node_allreduce_leaves_the_network_untested_and_says_why,
              small_unchecked_or_impossible_figures_prove_nothing,
              good_launches_do_not_hide_a_bad_one, each_host_gets_its_own_verdict,
              a_host_that_was_asked_for_and_never_ran_is_untested,
              memory_passes_only_when_every_gpu_does, no_expectation_is_no_pass,
              own_limits_pass_fail_and_must_find_a_result)
