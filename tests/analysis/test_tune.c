#include "config.h"

#include "analysis/tune/tune.h"
#include "tests/analysis/invent.h"
#include "tests/unit.h"

#define DYNAMIC "env.OMPI_MCA_coll_tuned_use_dynamic_rules=1 "
#define FORCE(collective, algorithm)                                                               \
    DYNAMIC "env.OMPI_MCA_coll_tuned_" collective "_algorithm=" algorithm " "
#define NCCL "backend=nccl nodes=4 ranks=32 "

static CpResults *results;
static CpRandom noise = {1};

/* What the last tuning wrote, without comments, and with '|' for a line's end. */
static const char *rules, *variables;

static void add(CpInvented invented)
{
    results = results ? results : cp_results_new();
    invented.launches = invented.launches ? invented.launches : 5;
    invented.noise = invented.noise ? invented.noise : 0.003;
    cp_invent_launches(results, &noise, invented);
}

static const char *squeeze(const char *text)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#")] = '\0';
        if (*g_strstrip(*line))
            g_string_append_printf(kept, "%s|", *line);
    }
    return g_intern_string(kept->str);
}

static CpOutcome *tune_with(CpTuneOptions options)
{
    g_autofree char *rules_text = NULL, *variables_text = NULL, *testset_text = NULL;
    size_t sizes[3];
    CpTuneFiles files = {open_memstream(&rules_text, &sizes[0]),
                         open_memstream(&variables_text, &sizes[1]),
                         open_memstream(&testset_text, &sizes[2])};
    options.tolerance_percent = 5;
    options.path = "/etc/it's tuned";
    CpOutcome *outcome = cp_tune(results, &options, &files, NULL);
    fclose(files.rules);
    fclose(files.variables);
    fclose(files.testset);
    rules = squeeze(rules_text);
    variables = squeeze(variables_text);
    g_clear_pointer(&results, cp_results_free);
    return outcome;
}

static CpOutcome *tune(void)
{
    return tune_with((CpTuneOptions){.patched_tuner = TRUE});
}

START_TEST(winners_get_their_sizes_and_fences_keep_the_rest)
{
    add(OF(""));
    add(OF(FORCE("allreduce", "ring"), .from = 64 * KIB, .factor = 0.5));
    add(OF(FORCE("allreduce", "3"), .from = 64, .to = 256, .factor = 0.8));
    add(OF(FORCE("allreduce", "rabenseifner"), .from = 64 * KIB, .factor = 0.7));
    g_autoptr(CpOutcome) outcome = tune();
    /* 46, 363 and 46341 are 32, 256 and 32768 times the root of 2, rounded up. */
    ck_assert_str_eq(rules, "1|2|3|1 1|0 0 0 0|"
                            "2 5|0 0 0 0|46 3 0 0|363 0 0 0|46341 4 0 0|1048577 0 0 0|"
                            "3 1|0 0 0 0|");
    ck_assert_str_eq(variables,
                     "export OMPI_MCA_coll_tuned_dynamic_rules_filename='/etc/it'\\''s tuned'|"
                     "export OMPI_MCA_coll_tuned_use_dynamic_rules='1'|");
    ck_assert_double_eq_tol(cp_test_fact(cp_test_finding(outcome, "rule"), "saved_percent"), 20, 1);
}
END_TEST

START_TEST(each_scale_has_its_block_in_order)
{
    add(OF("benchmark=broadcast ranks=16"));
    add(OF("benchmark=broadcast ranks=3"));
    add(OF("benchmark=broadcast ranks=4"));
    add(OF("benchmark=broadcast ranks=16 " FORCE(
               "bcast", "chain") "env.OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize=64K",
           .factor = 0.5));
    add(OF("benchmark=broadcast ranks=3 " FORCE("bcast", "6"), .factor = 0.5));
    add(OF("benchmark=broadcast ranks=4 " FORCE("bcast", "7"), .factor = 0.5));
    cp_outcome_free(tune());
    ck_assert_str_eq(rules, "1|7|6|1 1|0 0 0 0|3 3|0 0 0 0|8 6 0 0|1048577 0 0 0|"
                            "4 3|0 0 0 0|8 7 0 0|1048577 0 0 0|5 1|0 0 0 0|"
                            "16 3|0 0 0 0|8 2 4 65536|1048577 0 0 0|17 1|0 0 0 0|");
}
END_TEST

START_TEST(osus_sizes_are_for_one_rank)
{
    add(OF("benchmark=allgather tool=osu ranks=4"));
    add(OF("benchmark=allgather tool=osu ranks=4 " FORCE("allgather", "ring"), .factor = 0.5));
    cp_outcome_free(tune());
    ck_assert_ptr_nonnull(strstr(rules, "|32 4 0 0|4194305 0 0 0|"));
}
END_TEST

START_TEST(noise_seldom_wins)
{
    int winners = 0;
    for (int trial = 0; trial < 60; trial++) {
        add(OF("", .noise = 0.1));
        add(OF(FORCE("allreduce", "1"), .noise = 0.1));
        add(OF(FORCE("allreduce", "2"), .noise = 0.1));
        cp_outcome_free(tune());
        winners += !g_str_equal(rules, "0|") || *variables;
    }
    ck_assert_int_le(winners, 3);

    add(OF("", 1, .largest = 8));
    add(OF(FORCE("allreduce", "1"), 1, .largest = 8, .factor = 0.1));
    cp_outcome_free(tune());
    ck_assert_str_eq(rules, "0|");
}
END_TEST

START_TEST(one_wrong_value_bars_a_setting_at_every_size_and_scale)
{
    add(OF(""));
    add(OF(FORCE("allreduce", "ring"), .factor = 0.5));
    add(OF(FORCE("allreduce", "ring") "nodes=2 ranks=4", 1, .from = MIB, .wrong = 1));
    add(OF(FORCE("allreduce", "6"), .factor = 0.8));
    g_autoptr(CpOutcome) outcome = tune();
    ck_assert_ptr_nonnull(strstr(rules, "|2 3|0 0 0 0|8 6 0 0|"));
    ck_assert(!cp_outcome_passed(outcome));
}
END_TEST

START_TEST(a_setting_that_once_hung_or_was_ignored_never_wins)
{
    add(OF(""));
    add(OF(FORCE("allreduce", "ring"), .factor = 0.5));
    add(OF(FORCE("allreduce", "ring") "status=timeout", 1));
    add(OF("env.OMPI_MCA_coll_tuned_allreduce_algorithm=6", .factor = 0.5));
    add(OF(FORCE("allreduce", "17"), .factor = 0.5));
    add(OF(FORCE("alltoall", "1"), .factor = 0.5));
    g_autoptr(CpOutcome) outcome = tune();
    ck_assert_str_eq(rules, "0|");
    ck_assert_ptr_nonnull(
        strstr(cp_test_finding(outcome, "unusable")->message, "use_dynamic_rules"));
    ck_assert(cp_outcome_passed(outcome));
}
END_TEST

START_TEST(a_rule_must_suit_every_layout_of_its_ranks)
{
    add(OF(""));
    add(OF("nodes=2"));
    add(OF(FORCE("allreduce", "ring"), .factor = 0.5));
    add(OF(FORCE("allreduce", "ring") "nodes=2", .to = 256 * KIB, .factor = 1.2));
    cp_outcome_free(tune());
    ck_assert_ptr_nonnull(strstr(rules, "|2 3|0 0 0 0|370728 4 0 0|"));
}
END_TEST

START_TEST(calls_too_quick_to_afford_the_lookup_get_no_rule)
{
    add(OF("", .to = 64, .factor = 0.006));
    add(OF(FORCE("allreduce", "ring"), .from = 64 * KIB, .factor = 0.5));
    g_autoptr(CpOutcome) outcome = tune();
    ck_assert_str_eq(rules, "0|");
    ck_assert_ptr_nonnull(cp_test_finding(outcome, "too_quick"));
}
END_TEST

START_TEST(a_size_that_lost_in_a_trial_goes_back_to_the_default)
{
    add(OF(""));
    add(OF(FORCE("allreduce", "ring"), .from = 64 * KIB, .factor = 0.5));
    add(OF("param.trial=default"));
    add(OF("param.trial=tuned " DYNAMIC, .from = 512 * KIB, .factor = 1.2));
    cp_outcome_free(tune());
    ck_assert_ptr_nonnull(strstr(rules, "|2 3|0 0 0 0|46341 4 0 0|370728 0 0 0|"));
}
END_TEST

START_TEST(gather_gets_one_rule_for_all_sizes_or_none)
{
    add(OF("benchmark=gather"));
    add(OF("benchmark=gather " FORCE("gather", "binomial"), .from = KIB, .factor = 0.8));
    cp_outcome_free(tune());
    ck_assert_str_eq(rules, "1|9|3|1 1|0 0 0 0|2 1|0 2 0 0|3 1|0 0 0 0|");
}
END_TEST

START_TEST(turning_han_off_is_exported_and_its_cost_is_told)
{
    add(OF(""));
    add(OF(DYNAMIC "env.OMPI_MCA_coll=^han", .factor = 1.3));
    add(OF(FORCE("allreduce", "ring") "env.OMPI_MCA_coll=^han", .from = KIB, .factor = 0.5));
    g_autoptr(CpOutcome) outcome = tune();
    ck_assert(g_str_has_prefix(variables, "export OMPI_MCA_coll='^han'|"));
    ck_assert_ptr_nonnull(
        strstr(cp_test_finding(outcome, "slower_without_rule")->message, "8 B to 512 B"));
}
END_TEST

static void add_nccl_sweep(void)
{
    add(OF(NCCL "benchmark=reduce_scatter"));
    add(OF(NCCL "benchmark=reduce_scatter env.NCCL_ALGO=Ring env.NCCL_PROTO=Simple"));
    add(OF(NCCL
           "benchmark=reduce_scatter env.NCCL_ALGO=RING env.NCCL_PROTO=LL128 env.NCCL_MAX_CTAS=8",
           .from = 64 * KIB, .to = 256 * KIB, .factor = 0.7));
    add(OF(NCCL "benchmark=reduce_scatter env.NCCL_ALGO=Tree env.NCCL_PROTO=LL", .factor = 0.5));
}

START_TEST(nccl_rows_use_the_plugins_words_and_only_valid_pairs)
{
    add_nccl_sweep();
    cp_outcome_free(tune_with((CpTuneOptions){.patched_tuner = TRUE, .tuner_plugin = "/t.so"}));
    ck_assert_str_eq(rules, "reducescatter,46341,370727,ring,ll128,8,4,32|");
    ck_assert(
        g_str_has_prefix(variables, "unset NCCL_ALGO|unset NCCL_PROTO|export NCCL_TUNER_CONFIG"));
    ck_assert(g_str_has_suffix(variables, "export NCCL_TUNER_PLUGIN='/t.so'|"));
}
END_TEST

START_TEST(for_the_stock_plugin_no_call_is_left_on_one_channel)
{
    add_nccl_sweep();
    cp_outcome_free(tune_with((CpTuneOptions){0}));
    ck_assert_ptr_nonnull(strstr(rules, "|reducescatter,0,46340,ring,simple,0,4,32|"));
    const char *const words[] = {"allreduce", "allgather", "reducescatter", "broadcast", "reduce"};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *last =
            g_strconcat("|", words[i], ",0,9223372036854775807,ring,simple,0,-1,-1|", NULL);
        ck_assert_ptr_nonnull(strstr(rules, last));
    }
}
END_TEST

START_TEST(an_exported_algorithm_is_kept_from_other_collectives)
{
    add(OF(NCCL));
    add(OF(NCCL "env.NCCL_ALGO=Tree", .to = KIB, .factor = 0.7));
    cp_outcome_free(tune());
    ck_assert_str_eq(variables, "export NCCL_ALGO='Ring,Tree,CollNetDirect,CollNetChain,NVLS,"
                                "NVLSTree,PAT;allreduce:Tree'|");
}
END_TEST

START_TEST(a_variable_is_exported_only_if_it_harms_no_collective)
{
    add(OF(NCCL));
    add(OF(NCCL "benchmark=alltoall"));
    add(OF(NCCL "env.NCCL_MIN_CTAS=32", .factor = 0.5));
    add(OF(NCCL "env.NCCL_MIN_CTAS=32 benchmark=alltoall", .to = 8, .factor = 1.2));
    add(OF(NCCL "env.NCCL_IB_QPS_PER_CONNECTION=4", .factor = 0.9));
    add(OF(NCCL "env.NCCL_IB_QPS_PER_CONNECTION=4 benchmark=alltoall"));
    cp_outcome_free(tune());
    ck_assert_str_eq(variables, "export NCCL_IB_QPS_PER_CONNECTION='4'|");
    ck_assert_str_eq(rules, "");
}
END_TEST

START_TEST(a_variable_that_spoilt_another_collective_is_not_exported)
{
    add(OF(NCCL));
    add(OF(NCCL "benchmark=allgather"));
    add(OF(NCCL "env.NCCL_PROTO=LL128", .factor = 0.5));
    add(OF(NCCL "env.NCCL_PROTO=LL128 benchmark=allgather", .wrong = 1));
    cp_outcome_free(tune());
    ck_assert_str_eq(variables, "");
}
END_TEST

START_TEST(a_short_sweeps_winner_does_not_reach_large_sizes_in_silence)
{
    add(OF(NCCL));
    add(OF(NCCL "env.NCCL_ALGO=Tree env.NCCL_PROTO=LL", .factor = 0.5));
    g_autoptr(CpOutcome) outcome = tune();
    ck_assert_ptr_null(strstr(rules, "9223372036854775807,tree"));
    ck_assert_ptr_nonnull(cp_test_finding(outcome, "unmeasured_sizes"));
    ck_assert_ptr_nonnull(cp_test_finding(outcome, "unmeasured_collectives"));
}
END_TEST

START_TEST(a_setting_with_no_like_default_is_named)
{
    add(OF(""));
    add(OF(FORCE("allreduce", "ring") "env.OMPI_MCA_btl=vader", .factor = 0.5));
    g_autoptr(CpOutcome) outcome = tune();
    ck_assert_ptr_nonnull(cp_test_finding(outcome, "unusable"));
}
END_TEST

START_TEST(without_a_default_or_a_sweep_there_is_nothing_to_tune)
{
    add(OF(FORCE("allreduce", "1")));
    add(OF(FORCE("allreduce", "2"), .factor = 0.5));
    ck_assert_ptr_null(tune());
    add(OF(""));
    ck_assert_ptr_null(tune());
}
END_TEST

CP_TEST_SUITE("tune", winners_get_their_sizes_and_fences_keep_the_rest,
              each_scale_has_its_block_in_order, osus_sizes_are_for_one_rank, noise_seldom_wins,
              one_wrong_value_bars_a_setting_at_every_size_and_scale,
              a_setting_that_once_hung_or_was_ignored_never_wins,
              a_rule_must_suit_every_layout_of_its_ranks,
              calls_too_quick_to_afford_the_lookup_get_no_rule,
              a_size_that_lost_in_a_trial_goes_back_to_the_default,
              gather_gets_one_rule_for_all_sizes_or_none,
              turning_han_off_is_exported_and_its_cost_is_told,
              nccl_rows_use_the_plugins_words_and_only_valid_pairs,
              for_the_stock_plugin_no_call_is_left_on_one_channel,
              an_exported_algorithm_is_kept_from_other_collectives,
              a_variable_is_exported_only_if_it_harms_no_collective,
              a_variable_that_spoilt_another_collective_is_not_exported,
              a_short_sweeps_winner_does_not_reach_large_sizes_in_silence,
              a_setting_with_no_like_default_is_named,
              without_a_default_or_a_sweep_there_is_nothing_to_tune)
