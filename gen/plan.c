#include "config.h"
#include "gen/plan.h"

#include <math.h>

#include "config/schema.h"
#include "core/collective.h"
#include "gen/exceptions.h"

enum {
    MAX_EXCEPTIONS = 256,
    MAX_AXES = 256,
    MAX_VALUES = 2000000, /* of all tests, each with `common` merged in */
    MAX_TEXT_MIB = 128,   /* the same, and of all runs */
    MAX_RUNS_IN_A_LAUNCH = 64,
};

typedef struct {
    CpPlan *plan;
    GPtrArray *launches;  /* of GArray of CpPlannedRun, before repetitions */
    GHashTable *open;     /* a launch's key -> the launch that still takes runs */
    GHashTable *commands; /* a launch's key and a command -> how often it was seen */
    CpYaml *matched, *unmatched;
} Planner;

static guint count_of(const CpYaml *value)
{
    return (guint)cp_schema_number(value, 1);
}

static gboolean check_text(const CpYaml *where, const char *holders, double bytes, GError **error)
{
    return bytes <= MAX_TEXT_MIB << 20 ||
           cp_yaml_fail(where, error, "%s hold %.0f MiB of text; the limit is %d MiB", holders,
                        ceil(bytes / (1 << 20)), MAX_TEXT_MIB);
}

/* Each test gets a copy of what the tests share. */
static gboolean check_shared(const CpYaml *testset, guint count, GError **error)
{
    const CpYaml *tests = cp_yaml_get(testset, "test");
    CpYamlSize shared = {0};
    cp_yaml_add_size(cp_yaml_get(testset, "common"), &shared);
    cp_yaml_add_size(cp_yaml_get(testset, "nodes"), &shared);
    cp_yaml_add_size(cp_yaml_get(testset, "ranks_per_node"), &shared);
    if (count * shared.values > MAX_VALUES)
        return cp_yaml_fail(tests, error,
                            "with 'common', the tests hold %.0f values; the limit is %d",
                            count * shared.values, MAX_VALUES);
    return check_text(tests, "with 'common', the tests", count * shared.bytes, error);
}

/* The name, program, variables and arguments of the test's average run. */
static double bytes_of_a_run(const CpTest *test)
{
    CpYamlSize fixed = {.bytes = test->program ? (double)strlen(test->program) : 0};
    cp_yaml_add_size(cp_yaml_get(test->own, "name"), &fixed);
    cp_yaml_add_size(test->arguments, &fixed);
    double bytes = fixed.bytes;
    for (guint i = 0; i < test->axes->len; i++) {
        const CpAxis *axis = cp_test_axis(test, i);
        CpYamlSize swept = {0};
        cp_yaml_add_size(axis->values, &swept);
        bytes += (double)strlen(axis->name) + swept.bytes / MAX(cp_yaml_count(axis->values), 1);
    }
    return bytes;
}

static gboolean add_tests(CpPlan *plan, const CpYaml *testset, GError **error)
{
    const CpYaml *tests = cp_yaml_get(testset, "test");
    guint count = tests->kind == CP_YAML_MAP ? 1 : cp_yaml_count(tests);
    if (!check_shared(testset, count, error))
        return FALSE;

    double runs = 0, bytes = 0, most = -1;
    const CpYaml *largest = tests;
    for (guint i = 0; i < count; i++) {
        const CpYaml *own = tests->kind == CP_YAML_MAP ? tests : cp_yaml_at(tests, i);
        CpTest *test = cp_test_new(testset, own, i + 1, error);
        if (!test)
            return FALSE;
        g_ptr_array_add(plan->tests, test);
        if (cp_yaml_count(test->exceptions) > MAX_EXCEPTIONS)
            return cp_yaml_fail(own, error, "%u exceptions; the limit is %d",
                                cp_yaml_count(test->exceptions), MAX_EXCEPTIONS);
        if (test->axes->len + cp_yaml_count(test->arguments) > MAX_AXES)
            return cp_yaml_fail(own, error, "%u variables and arguments; the limit is %d",
                                test->axes->len + cp_yaml_count(test->arguments), MAX_AXES);
        double own_runs = test->combinations * count_of(cp_test_get(test, "test_iterations"));
        largest = own_runs > most ? own : largest;
        most = MAX(most, own_runs);
        runs += own_runs;
        bytes += own_runs * bytes_of_a_run(test);
    }
    guint passes = count_of(cp_yaml_get(testset, "testset_iterations"));
    if (runs * passes > CP_PLAN_MAX_RUNS)
        return cp_yaml_fail(largest, error, "the sweeps come to %.15g runs; the limit is %d",
                            runs * passes, CP_PLAN_MAX_RUNS);
    return check_text(largest, "the runs", bytes * passes, error);
}

static gboolean may_share(const CpTest *test, guint combination)
{
    return !test->program &&
           cp_collective_find(cp_test_benchmark(test, combination)) != CP_COLLECTIVE_UNKNOWN &&
           !cp_yaml_count(test->pre_command) && !cp_yaml_count(test->post_command) &&
           !cp_schema_flag(cp_test_get(test, "record"), FALSE) &&
           cp_schema_flag(cp_test_get(test, "share_launch"), TRUE);
}

/* Returns whether the text is the same for all runs of a launch. */
static gboolean add_to_key(GChecksum *key, const char *text)
{
    g_checksum_update(key, (const guchar *)text, (gssize)strlen(text) + 1);
    return !strchr(text, '$') ||
           !(strstr(text, "TEST_NAME") || strstr(text, "STEP_NAME") || strstr(text, "TEST_CMD"));
}

/* What runs must agree on to share a launch, or NULL if this one cannot share. */
static char *launch_key(Planner *planner, const CpTest *test, guint combination)
{
    if (!may_share(test, combination))
        return NULL;
    g_autoptr(GChecksum) launch = g_checksum_new(G_CHECKSUM_SHA1);
    g_autoptr(GChecksum) command = g_checksum_new(G_CHECKSUM_SHA1);
    const CpYaml *const settings[] = {cp_test_get(test, "min_nodes"),
                                      cp_test_get(test, "only_with")};
    add_to_key(command, cp_test_name(test, combination));
    add_to_key(launch, cp_test_library(test));
    add_to_key(launch, cp_test_scope(test));
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++)
        add_to_key(launch, settings[i] ? settings[i]->text : "");
    for (guint i = 0; i < test->axes->len; i++) {
        const CpAxis *axis = cp_test_axis(test, i);
        GChecksum *key = i == 0 || axis->kind == CP_AXIS_ARGUMENT ? command : launch;
        if (!add_to_key(key, axis->name) || !add_to_key(key, cp_axis_value(axis, combination)))
            return NULL;
    }
    for (guint i = 0; i < cp_yaml_count(test->arguments); i++)
        if (!add_to_key(command, cp_yaml_at(test->arguments, i)->text))
            return NULL;

    /* The same name and command again are a repetition, however it was written down. */
    char *both = g_strconcat(g_checksum_get_string(launch), g_checksum_get_string(command), NULL);
    guint seen = GPOINTER_TO_UINT(g_hash_table_lookup(planner->commands, both));
    g_hash_table_insert(planner->commands, both, GUINT_TO_POINTER(seen + 1));
    return g_strdup_printf("%s %u", g_checksum_get_string(launch), seen);
}

static void add_to_launch(Planner *planner, const CpTest *test, guint combination)
{
    g_autofree char *key = launch_key(planner, test, combination);
    GArray *launch = key ? g_hash_table_lookup(planner->open, key) : NULL;
    if (!launch || launch->len == MAX_RUNS_IN_A_LAUNCH) {
        launch = g_array_new(FALSE, FALSE, sizeof(CpPlannedRun));
        g_ptr_array_add(planner->launches, launch);
        if (key)
            g_hash_table_insert(planner->open, g_steal_pointer(&key), launch);
    }
    CpPlannedRun run = {.test = test, .combination = combination};
    g_array_append_val(launch, run);
}

static void add_note(CpPlan *plan, const CpYaml *where, const char *text)
{
    g_ptr_array_add(plan->notes, g_strdup_printf("%s:%d: %s", where->file, where->line, text));
}

static void add_combinations(Planner *planner, const CpTest *test)
{
    g_autoptr(CpExceptions) exceptions =
        cp_exceptions_new(test, planner->matched, planner->unmatched);
    g_autoptr(GString) impossible = g_string_new("");
    for (guint combination = 0; combination < test->combinations; combination++) {
        const CpYaml *exception = cp_exceptions_match(exceptions, combination);
        CpLeftOut left_out = {
            test, combination,
            exception ? g_strdup_printf("the exception at %s:%d", exception->file, exception->line)
                      : cp_exceptions_of_nccl(test, combination)};
        if (!left_out.reason) {
            add_to_launch(planner, test, combination);
            continue;
        }
        g_array_append_val(planner->plan->left_out, left_out);
        g_autofree char *item =
            exception ? NULL : g_strconcat(left_out.reason + strlen("NCCL has no"), ",", NULL);
        if (item && !strstr(impossible->str, item))
            g_string_append(impossible, item);
    }
    if (impossible->len > 0) {
        g_string_prepend(g_string_truncate(impossible, impossible->len - 1),
                         "left out, since NCCL cannot run them:");
        add_note(planner->plan, test->own, impossible->str);
    }
    if (test->combinations == 0)
        add_note(planner->plan, test->own,
                 "this test has no runs, since one of its lists is empty");
}

static void add_repetitions(CpPlan *plan, const GArray *launch, guint pass)
{
    for (guint round = 1, before = G_MAXUINT; before != plan->runs->len; round++) {
        before = plan->runs->len;
        guint number = before ? cp_plan_run(plan, before - 1)->launch + 1 : 1;
        for (guint i = 0; i < launch->len; i++) {
            CpPlannedRun run = g_array_index(launch, CpPlannedRun, i);
            guint rounds = count_of(cp_test_get(run.test, "test_iterations"));
            run.launch = number;
            run.pass = pass;
            run.repetition = (pass - 1) * rounds + round;
            if (round <= rounds)
                g_array_append_val(plan->runs, run);
        }
    }
}

static void add_runs(CpPlan *plan, const CpYaml *testset)
{
    g_autoptr(GPtrArray) launches = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) commands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(CpYaml) matched = cp_yaml_new(CP_YAML_MAP, "", 0);
    g_autoptr(CpYaml) unmatched = cp_yaml_new(CP_YAML_MAP, "", 0);
    Planner planner = {plan, launches, open, commands, matched, unmatched};
    for (guint i = 0; i < plan->tests->len; i++)
        add_combinations(&planner, plan->tests->pdata[i]);
    for (guint i = 0; i < cp_yaml_count(unmatched); i++) {
        const char *place = cp_yaml_key_at(unmatched, i)->text;
        if (!cp_yaml_has(matched, place))
            g_ptr_array_add(
                plan->notes,
                g_strconcat(place, " is in no sweep, so this exception never matches", NULL));
    }

    guint passes = launches->len ? count_of(cp_yaml_get(testset, "testset_iterations")) : 0;
    for (guint pass = 1; pass <= passes; pass++)
        for (guint i = 0; i < launches->len; i++)
            add_repetitions(plan, launches->pdata[i], pass);
}

static void clear_left_out(gpointer left_out)
{
    g_free(((CpLeftOut *)left_out)->reason);
}

CpPlan *cp_plan_new(const CpYaml *testset, GError **error)
{
    g_autoptr(CpPlan) plan = g_new(CpPlan, 1);
    plan->tests = g_ptr_array_new_with_free_func((GDestroyNotify)cp_test_free);
    plan->runs = g_array_new(FALSE, FALSE, sizeof(CpPlannedRun));
    plan->left_out = g_array_new(FALSE, FALSE, sizeof(CpLeftOut));
    plan->notes = g_ptr_array_new_with_free_func(g_free);
    g_array_set_clear_func(plan->left_out, clear_left_out);
    if (!add_tests(plan, testset, error))
        return NULL;
    add_runs(plan, testset);
    if (plan->runs->len > 0)
        return g_steal_pointer(&plan);
    cp_yaml_fail(cp_yaml_get(testset, "test"), error, "no run is left: %s",
                 plan->left_out->len ? g_array_index(plan->left_out, CpLeftOut, 0).reason
                                     : "a list of values is empty");
    return NULL;
}

void cp_plan_free(CpPlan *plan)
{
    if (!plan)
        return;
    g_ptr_array_unref(plan->tests);
    g_array_unref(plan->runs);
    g_array_unref(plan->left_out);
    g_ptr_array_unref(plan->notes);
    g_free(plan);
}

int cp_plan_digits(const CpPlan *plan)
{
    return plan->runs->len < 10000 ? 4 : 5;
}
