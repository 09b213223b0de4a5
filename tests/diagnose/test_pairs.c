#include "config.h"
#include "analysis/diagnose/diagnose.h"
#include "tests/diagnose/simulate.h"
#include "tests/unit.h"

#define SHARE(name)                                                                                \
    static double name(const CpSimulation *s G_GNUC_UNUSED, int from G_GNUC_UNUSED,                \
                       int to G_GNUC_UNUSED, int rail G_GNUC_UNUSED)

static gboolean touches(int node, int from, int to)
{
    return from == node || to == node;
}

SHARE(two_slow_nodes)
{
    return touches(s->faulty[0], from, to) || touches(s->faulty[1], from, to) ? 0.5 : 1;
}

SHARE(n5_a_fifth_slow_on_rail_2)
{
    return touches(5, from, to) && rail == 2 ? 0.8 : 1;
}

SHARE(n5_slow_to_send)
{
    return from == 5 ? 0.5 : 1;
}

SHARE(rail_1_slow)
{
    return rail == 1 ? 0.8 : 1;
}

SHARE(link_2_3_slow)
{
    return from + to == 5 && touches(2, from, to) ? 0.5 : 1;
}

SHARE(second_leaf_cut_off)
{
    return (from / 8 == 1) != (to / 8 == 1) ? 0.5 : 1;
}

SHARE(halves_cut_off)
{
    return from / 4 != to / 4 ? 0.5 : 1;
}

/* Under ten seeds, and both screening and measuring all pairs. */
static void expect(CpSimulation simulation, const char *expected)
{
    for (simulation.seed = 0; simulation.seed < 20; simulation.seed++) {
        simulation.mode = simulation.seed % 2 ? CP_PAIRS_ALL : CP_PAIRS_SCREEN;
        g_autofree char *suspects = cp_simulate_suspects(&simulation);
        ck_assert_msg(strcmp(suspects, expected) == 0, "seed %d: '%s', not '%s'",
                      (int)simulation.seed, suspects, expected);
    }
}

START_TEST(a_healthy_cluster_has_no_suspect)
{
    expect((CpSimulation){.nodes = 33, .rails = 4, .noise = 0.05}, "");
    expect((CpSimulation){.nodes = 8, .rails = 1, .noise = 0.15}, "");
}
END_TEST

START_TEST(bad_nodes_are_named_but_not_their_partners_even_when_most_pairs_are_slow)
{
    expect(
        (CpSimulation){
            .nodes = 6, .rails = 1, .noise = 0.03, .share = two_slow_nodes, .faulty = {2, 2}},
        "node n2");
    expect(
        (CpSimulation){
            .nodes = 6, .rails = 1, .noise = 0.03, .share = two_slow_nodes, .faulty = {0, 5}},
        "node n0, node n5");
    expect(
        (CpSimulation){
            .nodes = 3, .rails = 1, .noise = 0.01, .share = two_slow_nodes, .faulty = {1, 1}},
        "node n1");
}
END_TEST

START_TEST(one_nic_is_named_with_its_rail_and_slowdown)
{
    CpSimulation simulation = {
        .nodes = 64, .rails = 4, .noise = 0.01, .share = n5_a_fifth_slow_on_rail_2};
    g_autoptr(CpResults) results = cp_simulate(&simulation);
    g_autoptr(CpOutcome) outcome = cp_outcome_new("");
    cp_diagnose(results, 10, outcome->findings);

    const CpFinding *finding = outcome->findings->pdata[0];
    ck_assert_str_eq(finding->subject, "n5");
    json_auto_t *rails = json_pack("[s]", "2");
    ck_assert(json_equal(json_object_get(finding->facts, "rails"), rails));
    ck_assert_double_eq_tol(json_real_value(json_object_get(finding->facts, "slower_percent")), 20,
                            1.5);
    cp_diagnose_sum_up(outcome);
    ck_assert_str_eq(outcome->summary, "--exclude=n5");
}
END_TEST

START_TEST(a_fault_in_one_direction_is_found)
{
    expect((CpSimulation){.nodes = 16, .rails = 1, .noise = 0.03, .share = n5_slow_to_send},
           "node n5");
}
END_TEST

START_TEST(a_whole_rail_is_not_blamed_on_its_nodes)
{
    expect((CpSimulation){.nodes = 16, .rails = 4, .noise = 0.05, .share = rail_1_slow}, "rail 1");
}
END_TEST

START_TEST(a_single_link_is_not_blamed_on_its_ends)
{
    expect((CpSimulation){.nodes = 16, .rails = 1, .noise = 0.03, .share = link_2_3_slow},
           "link n2<->n3");
}
END_TEST

START_TEST(nodes_behind_a_slow_switch_are_one_group)
{
    expect((CpSimulation){.nodes = 48, .rails = 2, .noise = 0.03, .share = second_leaf_cut_off},
           "group n[8-15]");
    expect((CpSimulation){.nodes = 8, .rails = 1, .noise = 0.03, .share = halves_cut_off},
           "group n[0-3], group n[4-7]");
}
END_TEST

START_TEST(two_nodes_are_inconclusive)
{
    g_autoptr(CpResults) results =
        cp_simulate(&(CpSimulation){.nodes = 2, .rails = 1, .share = two_slow_nodes});
    g_autoptr(GPtrArray) findings = cp_findings_new();
    cp_diagnose(results, 10, findings);
    ck_assert_uint_eq(findings->len, 1);
    ck_assert_str_eq(((CpFinding *)findings->pdata[0])->kind, "inconclusive");
    ck_assert(!cp_passes_diagnosis(results));
}
END_TEST

static CpRun *add_run(CpResults *results)
{
    CpRun *run = cp_run_new();
    run->benchmark = g_strdup("pairs");
    run->status = CP_STATUS_OK;
    g_ptr_array_add(results->runs, run);
    return run;
}

/* Measures each direction between n0 to n5 once. `share` gives its speed; 0 means wrong bytes. */
static void measure_once(CpRun *run, double (*share)(const CpSimulation *, int, int, int))
{
    static const char *const names[] = {"n0", "n1", "n2", "n3", "n4", "n5"};
    for (int from = 0; from < 6; from++) {
        for (int to = 0; to < 6; to++) {
            double speed = share ? share(NULL, from, to, 0) : 1;
            CpMeasurement row = cp_measurement_empty();
            row.host = names[from];
            row.peer = names[to];
            row.size_bytes = 48000;
            row.time_us = speed > 0 ? 1 / speed : 1;
            row.wrong = speed == 0 && from != to;
            cp_rows_add(run->rows, &row);
        }
    }
}

static void expect_message(const CpResults *results, const char *start)
{
    g_autoptr(GPtrArray) findings = cp_findings_new();
    cp_diagnose(results, 10, findings);
    const char *message = ((const CpFinding *)findings->pdata[0])->message;
    ck_assert_msg(g_str_has_prefix(message, start), "%s", message);
}

SHARE(slow_from_3_to_1)
{
    return from == 3 && to == 1 ? 0.5 : 1;
}

SHARE(n2_garbles)
{
    return from == 2 ? 0 : 1;
}

START_TEST(one_slow_direction_that_was_not_repeated_is_inconclusive)
{
    g_autoptr(CpResults) results = cp_results_new();
    measure_once(add_run(results), slow_from_3_to_1);
    expect_message(results, "inconclusive n3->n1: bandwidth is 50% lower (24 against 48 GB/s)");
    ck_assert(!cp_passes_diagnosis(results));
}
END_TEST

START_TEST(a_node_without_figures_does_not_pass)
{
    g_autoptr(CpResults) results = cp_results_new();
    CpRun *run = add_run(results);
    run->hosts = g_strdup("n[0-6]");
    measure_once(run, NULL);
    expect_message(results, "inconclusive n6: in the run, but not measured");
    ck_assert(!cp_passes_diagnosis(results));
}
END_TEST

START_TEST(the_node_common_to_all_wrong_bytes_is_named)
{
    g_autoptr(CpResults) results = cp_results_new();
    measure_once(add_run(results), n2_garbles);
    expect_message(results, "node n2: it took part in all 5 transfers whose bytes arrived wrong.");
}
END_TEST

START_TEST(of_several_runs_the_evidence_names_its_own)
{
    g_autoptr(CpResults) results = cp_results_new();
    measure_once(add_run(results), NULL);
    CpRun *second = add_run(results);
    second->backend = g_strdup("mpi");
    measure_once(second, n5_slow_to_send);
    expect_message(results, "node n5: in run 2 with mpi, sending bandwidth is 50% lower");
}
END_TEST

CP_TEST_SUITE("pairs", one_slow_direction_that_was_not_repeated_is_inconclusive,
              a_node_without_figures_does_not_pass, the_node_common_to_all_wrong_bytes_is_named,
              of_several_runs_the_evidence_names_its_own, a_healthy_cluster_has_no_suspect,
              bad_nodes_are_named_but_not_their_partners_even_when_most_pairs_are_slow,
              one_nic_is_named_with_its_rail_and_slowdown, a_fault_in_one_direction_is_found,
              a_whole_rail_is_not_blamed_on_its_nodes, a_single_link_is_not_blamed_on_its_ends,
              nodes_behind_a_slow_switch_are_one_group, two_nodes_are_inconclusive)
