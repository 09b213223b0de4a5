/* Random testsets, whose runs are also worked out here by nested loops. */
#include "config.h"

#include "config/testset.h"
#include "gen/plan.h"
#include "tests/unit.h"

enum { TESTSETS = 300, KEYS = 4, VARIABLES = 2, VALUES = 4 };

static const char *const keys[KEYS] = {"A", "B", "-x", "-y"};

/* Each list of values is a set of digits: bit N for the value N. 0 leaves the key out. */
typedef struct {
    unsigned common[KEYS], own[KEYS], exception[KEYS];
    gboolean merges;
    int iterations, passes;
} Testset;

static Testset random_testset(GRand *random)
{
    Testset set = {.merges = g_rand_boolean(random)};
    set.iterations = g_rand_int_range(random, 1, 4);
    set.passes = g_rand_int_range(random, 1, 3);
    for (int key = 0; key < KEYS; key++) {
        set.common[key] = (unsigned)g_rand_int_range(random, 1, 1 << VALUES);
        set.own[key] = g_rand_boolean(random) ? g_rand_int_range(random, 1, 1 << VALUES) : 0;
        set.exception[key] = g_rand_boolean(random) ? g_rand_int_range(random, 1, 1 << VALUES) : 0;
    }
    return set;
}

static void write_sweeps(GString *yaml, const unsigned *lists)
{
    g_string_append(yaml, "sweep_envs: {");
    for (int key = 0; key < KEYS; key++) {
        g_string_append(yaml, key == VARIABLES ? "}, sweep_args: {" : "");
        if (!lists[key])
            continue;
        g_string_append_printf(yaml, "%s: [", keys[key]);
        for (int value = 0; value < VALUES; value++)
            if (lists[key] & 1U << value)
                g_string_append_printf(yaml, "%d, ", value);
        g_string_append(yaml, "], ");
    }
    g_string_append(yaml, "}");
}

static char *write_testset(const Testset *set)
{
    const char *strategy = set->merges ? "merge" : "override";
    GString *yaml = g_string_new("");
    g_string_printf(yaml, "testset_iterations: %d\ntest_iterations: %d\ncommon: {", set->passes,
                    set->iterations);
    write_sweeps(yaml, set->common);
    g_string_append_printf(
        yaml, "}\ntest:\n- {benchmark: barrier, envs_merge_strategy: %s, args_merge_strategy: %s, ",
        strategy, strategy);
    write_sweeps(yaml, set->own);
    write_sweeps(g_string_append(yaml, ", exceptions: [{"), set->exception);
    return g_string_free(g_string_append(yaml, "}]}\n"), FALSE);
}

/* A combination is a number with a digit for each key. */
static int expected_runs(const Testset *set, int combination)
{
    gboolean has_exception = FALSE, matches = TRUE;
    for (int key = 0; key < KEYS; key++, combination /= VALUES) {
        unsigned value = 1U << combination % VALUES;
        if (!(value & (set->own[key] | (set->merges || !set->own[key] ? set->common[key] : 0))))
            return 0;
        has_exception = has_exception || set->exception[key];
        matches = matches && (!set->exception[key] || value & set->exception[key]);
    }
    return has_exception && matches ? 0 : set->iterations * set->passes;
}

static int combination_of(const CpPlannedRun *run)
{
    int combination = 0;
    for (int key = KEYS; key-- > 0;) {
        CpAxisKind kind = key < VARIABLES ? CP_AXIS_VARIABLE : CP_AXIS_ARGUMENT;
        const char *value = cp_test_value(run->test, kind, keys[key], run->combination);
        combination = combination * VALUES + value[0] - '0';
    }
    return combination;
}

START_TEST(each_combination_runs_as_often_as_asked_and_shares_only_with_its_like)
{
    enum { ENVIRONMENTS = VALUES * VALUES, COMBINATIONS = ENVIRONMENTS * VALUES * VALUES };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < TESTSETS; i++) {
        Testset set = random_testset(random);
        g_autofree char *yaml = write_testset(&set);
        g_autoptr(CpYaml) testset = cp_yaml_parse(yaml, strlen(yaml), "random", NULL);
        ck_assert_msg(testset && cp_testset_check(testset, NULL), "%s", yaml);
        g_autoptr(CpPlan) plan = cp_plan_new(testset, NULL);

        guint runs[COMBINATIONS] = {0}, last_launch[COMBINATIONS] = {0};
        gboolean right = TRUE;
        for (guint k = 0; plan && k < plan->runs->len; k++) {
            const CpPlannedRun *run = cp_plan_run(plan, k);
            int combination = combination_of(run);
            gboolean shares = k > 0 && run[-1].launch == run->launch;
            right = right && run->repetition == ++runs[combination] &&
                    run->launch > last_launch[combination] &&
                    (!shares || (combination_of(run - 1) - combination) % ENVIRONMENTS == 0);
            last_launch[combination] = run->launch;
        }
        for (int combination = 0; combination < COMBINATIONS; combination++)
            right = right && (int)runs[combination] == expected_runs(&set, combination);
        ck_assert_msg(right, "%s", yaml);
    }
}
END_TEST

CP_TEST_SUITE("sweeps", each_combination_runs_as_often_as_asked_and_shares_only_with_its_like)
