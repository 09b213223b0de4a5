#include "config.h"
#include "analysis/diagnose/diagnose.h"
#include "tests/diagnose/simulate.h"
#include "tests/unit.h"

/* Nodes n0, n1, ... that are alike, each with one run of allreduce on itself. */
static CpResults *alike_nodes(int count)
{
    CpResults *results = cp_results_new();
    for (int i = 0; i < count; i++) {
        CpRun *run = cp_run_new();
        run->hosts = g_strdup_printf("n%d", i);
        run->benchmark = g_strdup("allreduce");
        run->status = CP_STATUS_OK;
        g_ptr_array_add(results->runs, run);

        CpNode *node = cp_node_new("job", run->hosts);
        cp_fields_set(node->facts, "nic.mlx5_0.rate", "400");
        cp_fields_set(node->facts, "before.gpu.0.temperature_c", run->hosts);
        cp_fields_set(node->facts, "before.nic.mlx5_0.errors.symbol_error", "7");
        cp_fields_set(node->facts, "after.nic.mlx5_0.errors.symbol_error", "7");
        g_ptr_array_add(results->nodes, node);
    }
    return results;
}

static void set_fact(CpResults *results, int node, const char *name, const char *value)
{
    cp_fields_set(((CpNode *)results->nodes->pdata[node])->facts, name, value);
}

static void set_times(CpResults *results, const double *times_us)
{
    for (guint i = 0; i < results->runs->len; i++) {
        CpMeasurement row = cp_measurement_empty();
        row.size_bytes = 1 << 30;
        row.time_us = times_us[i];
        cp_rows_add(((CpRun *)results->runs->pdata[i])->rows, &row);
    }
}

static void expect_suspects(const CpResults *results, const char *expected)
{
    g_autofree char *suspects = cp_suspects_of(results);
    ck_assert_str_eq(suspects, expected);
}

static void expect_first_message(const CpResults *results, const char *expected)
{
    g_autoptr(GPtrArray) findings = cp_findings_new();
    cp_diagnose(results, 10, findings);
    ck_assert_str_eq(((CpFinding *)findings->pdata[0])->message, expected);
}

START_TEST(a_slow_node_is_shown_with_the_counters_that_moved)
{
    g_autoptr(CpResults) results = alike_nodes(5);
    set_times(results, (double[]){100, 101, 99, 125, 100});
    set_fact(results, 3, "after.nic.mlx5_0.errors.symbol_error", "900");
    expect_suspects(results, "node n3");
    g_autoptr(GPtrArray) findings = cp_findings_new();
    cp_diagnose(results, 10, findings);
    ck_assert_uint_eq(findings->len, 2); /* and a note, but no doubt of the others */
    expect_first_message(results, "node n3: 20% slower than in 4 other places (allreduce: 125 "
                                  "against 100 us at 1 GiB); nic.mlx5_0.errors.symbol_error moved "
                                  "from 7 to 900 during the job.");
}
END_TEST

START_TEST(scattered_times_accuse_nobody)
{
    g_autoptr(CpResults) results = alike_nodes(5);
    set_times(results, (double[]){100, 112, 88, 125, 95});
    expect_suspects(results, "");
    ck_assert(cp_passes_diagnosis(results));
}
END_TEST

START_TEST(without_a_time_the_bandwidth_counts)
{
    g_autoptr(CpResults) results = alike_nodes(4);
    for (guint i = 0; i < 4; i++) {
        CpMeasurement row = cp_measurement_empty();
        row.algbw_gb_s = i == 2 ? 25 : 50;
        cp_rows_add(((CpRun *)results->runs->pdata[i])->rows, &row);
    }
    expect_first_message(
        results, "node n2: 50% slower than in 3 other places (allreduce: 25 against 50 GB/s).");
}
END_TEST

START_TEST(a_lower_link_rate_or_a_missing_nic_is_a_suspect)
{
    g_autoptr(CpResults) results = alike_nodes(5);
    expect_suspects(results, "");
    set_fact(results, 0, "nic.mlx5_0.rate", "200");
    set_fact(results, 4, "nic.mlx5_0.rate", NULL);
    expect_suspects(results, "node n0, node n4");
    expect_first_message(results, "node n0: nic.mlx5_0.rate is 200, but 400 on 3 other nodes.");
}
END_TEST

START_TEST(of_two_nodes_that_differ_neither_is_blamed)
{
    g_autoptr(CpResults) results = alike_nodes(2);
    set_fact(results, 1, "nic.mlx5_0.rate", "200");
    g_autoptr(GPtrArray) findings = cp_findings_new();
    cp_diagnose(results, 10, findings);
    ck_assert(!cp_findings_have_failure(findings));
    ck_assert_str_eq(((CpFinding *)findings->pdata[0])->kind, "difference");
}
END_TEST

START_TEST(a_test_that_hangs_on_one_node_blames_it_and_on_all_blames_the_test)
{
    g_autoptr(CpResults) results = alike_nodes(3);
    ((CpRun *)results->runs->pdata[1])->status = CP_STATUS_TIMEOUT;
    expect_suspects(results, "node n1");
    for (guint i = 0; i < 3; i++)
        ((CpRun *)results->runs->pdata[i])->status = CP_STATUS_TIMEOUT;
    expect_suspects(results, "run allreduce");
}
END_TEST

START_TEST(half_of_the_nodes_slow_is_not_a_pass)
{
    g_autoptr(CpResults) results = alike_nodes(4);
    set_times(results, (double[]){100, 200, 100, 190});
    expect_first_message(results, "inconclusive n1: 50% slower than the fastest places in one "
                                  "measurement, but the places differ too widely to single any "
                                  "out; repeat it, or run 'commsperf check'.");
    ck_assert(!cp_passes_diagnosis(results));
    g_autoptr(CpResults) milder = alike_nodes(4);
    set_times(milder, (double[]){100, 130, 101, 129});
    ck_assert(!cp_passes_diagnosis(milder));
}
END_TEST

START_TEST(a_version_that_only_the_logs_name_joins_the_evidence)
{
    g_autoptr(CpResults) results = alike_nodes(3);
    set_times(results, (double[]){50000, 100000, 50000});
    for (guint i = 0; i < 3; i++)
        cp_fields_set(((CpRun *)results->runs->pdata[i])->fields, "info.nccl_version",
                      i == 1 ? "2.27" : "2.28");
    expect_first_message(results, "node n1: 50% slower than in 2 other places (allreduce: 100 "
                                  "against 50 ms at 1 GiB); it ran with nccl_version 2.27, and "
                                  "most others with 2.28.");
}
END_TEST

START_TEST(of_slow_two_node_runs_the_node_that_is_never_fast_is_left_out)
{
    g_autoptr(CpResults) results = alike_nodes(6);
    set_times(results, (double[]){100, 100, 100, 200, 200, 100});
    for (guint i = 0; i < 6; i++) {
        CpRun *run = results->runs->pdata[i];
        g_free(run->hosts);
        run->hosts = g_strdup_printf("n[%u-%u]", i, i + 1);
    }
    g_autoptr(CpOutcome) outcome = cp_outcome_new("Diagnosis");
    cp_diagnose(results, 10, outcome->findings);
    cp_diagnose_sum_up(outcome);
    ck_assert_str_eq(outcome->summary, "--exclude=n4");
}
END_TEST

START_TEST(a_failure_blames_no_node_unless_the_same_test_passed_on_another)
{
    g_autoptr(CpResults) results = alike_nodes(2);
    CpRun *failed = results->runs->pdata[1];
    failed->status = CP_STATUS_FAILED;
    cp_fields_set(failed->fields, "env.NCCL_ALGO", "NVLS");
    expect_suspects(results, "run allreduce");
    cp_fields_set(failed->fields, "env.NCCL_ALGO", NULL);
    expect_suspects(results, "node n1");
    failed->hosts[1] = '0';
    expect_suspects(results, "run allreduce");
}
END_TEST

CP_TEST_SUITE("nodes", a_failure_blames_no_node_unless_the_same_test_passed_on_another,
              half_of_the_nodes_slow_is_not_a_pass, without_a_time_the_bandwidth_counts,
              a_version_that_only_the_logs_name_joins_the_evidence,
              of_slow_two_node_runs_the_node_that_is_never_fast_is_left_out,
              a_slow_node_is_shown_with_the_counters_that_moved, scattered_times_accuse_nobody,
              a_lower_link_rate_or_a_missing_nic_is_a_suspect,
              of_two_nodes_that_differ_neither_is_blamed,
              a_test_that_hangs_on_one_node_blames_it_and_on_all_blames_the_test)
