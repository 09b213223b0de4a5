#include "config.h"

#include <math.h>

#include "analysis/profile/period.h"
#include "analysis/profile/rhythm.h"
#include "core/profile_format.h"
#include "core/random.h"
#include "tests/unit.h"

static const double ms = 1e6;

static double jitter(CpRandom *random, double share)
{
    return 1 + share * (2 * cp_random_unit(random) - 1);
}

static double exponential(CpRandom *random)
{
    return -log(cp_random_unit(random));
}

typedef struct {
    GArray *beats;
    double now_ns;
    CpRandom random;
    double tolerance;
} Events;

static Events new_events(guint64 seed)
{
    return (Events){g_array_new(FALSE, FALSE, sizeof(CpBeat)), 0, {seed}, 0.25};
}

static void emit(Events *events, guint64 symbol, double length_ns)
{
    g_array_append_vals(events->beats, &(CpBeat){symbol, (gint64)events->now_ns}, 1);
    events->now_ns += length_ns * jitter(&events->random, 0.1);
}

/* The mean interval in ms, or 0. Frees the events. */
static double find_rhythm_ms(Events *events, guint *count)
{
    g_autoptr(GArray) beats = events->beats;
    g_autoptr(GArray) marks =
        cp_rhythm_find((CpBeat *)(void *)beats->data, beats->len, events->tolerance);
    *count = marks ? marks->len - 1 : 0;
    return marks
               ? (double)(g_array_index(marks, gint64, *count) - g_array_index(marks, gint64, 0)) /
                     *count / ms
               : 0;
}

START_TEST(a_training_step_is_found_and_not_its_layers_or_its_logging)
{
    Events events = new_events(_i);
    for (int i = 0; i < 30; i++)
        emit(&events, 100 + i % 3, 40 * ms * exponential(&events.random));
    for (int step = 0; step < 80; step++) {
        emit(&events, 1, step == 0 ? 900 * ms : 4 * ms);
        for (int layer = 0; layer < 48; layer++)
            emit(&events, layer < 24 ? 2 : 3, layer < 24 ? ms : 2 * ms);
        emit(&events, 4, 4 * ms);
        if (step % 10 == 9)
            emit(&events, 5, ms / 10);
    }
    guint count;
    ck_assert_double_eq_tol(find_rhythm_ms(&events, &count), 80, 1);
    ck_assert(count == 78 || count == 79);
}
END_TEST

START_TEST(equal_calls_are_grouped_by_the_pause_between_steps)
{
    Events events = new_events(_i);
    int calls = 2 + _i;
    for (int call = 0; call < 40 * calls; call++)
        emit(&events, 1, call % calls ? ms : 30 * ms);
    guint count;
    ck_assert_double_eq_tol(find_rhythm_ms(&events, &count), 29 + calls, 1.5);
}
END_TEST

START_TEST(events_at_random_times_have_no_rhythm)
{
    Events events = new_events(_i);
    events.tolerance = _i % 2 ? 0.25 : 0.6;
    for (int i = 0; i < 60 + 40 * _i; i++)
        emit(&events, cp_random_below(&events.random, 1 + _i % 5),
             ms * exponential(&events.random));
    guint count;
    ck_assert_double_eq(find_rhythm_ms(&events, &count), 0);
}
END_TEST

/* A thread under the recorder's two timers, which run only while it does. */
typedef struct {
    GArray *ticks;
    double now_ns, due_ns[CP_SAMPLE_TIMERS];
    CpRandom random;
    int rivals; /* on its core; each runs for a time slice in turn */
    double ran_ns;
} Thread;

static Thread new_thread(guint64 seed)
{
    return (Thread){g_array_new(FALSE, FALSE, sizeof(CpTick)), 0, {ms, 2 * ms}, {seed}, 0, 0};
}

static void run(Thread *thread, guint8 channel, double length_ns)
{
    for (double *due_ns = thread->due_ns;;) {
        guint8 timer = due_ns[1] < due_ns[0];
        double step_ns = MIN(length_ns, due_ns[timer]);
        thread->now_ns += step_ns;
        for (thread->ran_ns += step_ns; thread->ran_ns >= 4 * ms; thread->ran_ns -= 4 * ms)
            thread->now_ns += thread->rivals * 4 * ms;
        due_ns[0] -= step_ns;
        due_ns[1] -= step_ns;
        if ((length_ns -= step_ns) <= 0)
            return;
        g_array_append_vals(thread->ticks, &(CpTick){(gint64)thread->now_ns, channel, timer, 0}, 1);
        due_ns[timer] = 1e9 / (199 * cp_sample_timer_share(timer));
    }
}

typedef struct {
    double period_ns, start_ns, end_ns;
} Period;

/* A period of 0 if there is none. Frees the thread. */
static Period find_period(Thread *thread)
{
    g_autoptr(GArray) ticks = thread->ticks;
    g_autoptr(GArray) marks =
        cp_period_find((const CpTick *)(void *)ticks->data, ticks->len, 1e9 / 199, thread->rivals);
    if (!marks)
        return (Period){0};
    double start_ns = (double)g_array_index(marks, gint64, 0);
    double end_ns = (double)g_array_index(marks, gint64, marks->len - 1);
    return (Period){(end_ns - start_ns) / (marks->len - 1), start_ns, end_ns};
}

START_TEST(a_loop_is_found_while_rivals_come_and_go)
{
    Thread thread = new_thread(_i);
    for (int i = 0; i < 40; i++) {
        thread.rivals = 1 + (int)cp_random_below(&thread.random, 1 + _i);
        run(&thread, 0, 60 * ms * jitter(&thread.random, 0.05));
        run(&thread, 1, 40 * ms * jitter(&thread.random, 0.05));
    }
    double length_ns = thread.now_ns;
    ck_assert_double_eq_tol(length_ns / find_period(&thread).period_ns, 40, 2);
}
END_TEST

START_TEST(taking_turns_on_a_core_is_no_iteration)
{
    Thread thread = new_thread(_i);
    thread.rivals = 1 + _i;
    for (int i = 0; i < 4000; i++)
        run(&thread, (guint8)cp_random_below(&thread.random, 1 + _i % 3),
            ms * exponential(&thread.random));
    ck_assert_double_eq(find_period(&thread).period_ns, 0);
}
END_TEST

START_TEST(the_period_of_two_functions_or_of_work_and_sleep_is_found)
{
    Thread thread = new_thread(_i);
    double period_ns = 21 * ms * pow(1.3, _i), share = 0.3 + 0.4 * cp_random_unit(&thread.random);
    while (thread.now_ns < MAX(4000 * ms, 14 * period_ns)) {
        run(&thread, 0, share * period_ns * jitter(&thread.random, 0.05));
        double rest_ns = (1 - share) * period_ns * jitter(&thread.random, 0.05);
        if (_i % 2)
            run(&thread, 1, rest_ns);
        else
            thread.now_ns += rest_ns;
    }
    ck_assert_double_eq_tol(find_period(&thread).period_ns / period_ns, 1, 0.03);
}
END_TEST

START_TEST(the_set_up_before_a_loop_is_left_out)
{
    Thread thread = new_thread(_i);
    run(&thread, 2, 3000 * ms);
    for (int i = 0; i < 60; i++) {
        run(&thread, 0, 70 * ms * jitter(&thread.random, 0.05));
        run(&thread, 1, 30 * ms * jitter(&thread.random, 0.05));
    }
    Period found = find_period(&thread);
    ck_assert_double_eq_tol(found.period_ns, 100 * ms, 3 * ms);
    ck_assert_double_eq_tol(found.start_ns, 3000 * ms, 300 * ms);
    ck_assert_double_eq_tol(found.end_ns, 9000 * ms, 300 * ms);
}
END_TEST

/* It beats against each timer; a period must be the true one, or absent. */
START_TEST(a_loop_faster_than_the_timers_gives_no_false_period)
{
    Thread thread = new_thread(_i);
    double period_ns = 0.3 * ms * pow(1.33, _i % 14);
    int stretch = 1 + (thread.rivals = _i / 14);
    while (thread.now_ns < 5000 * ms * stretch) {
        run(&thread, 0, 0.6 * period_ns);
        run(&thread, 1, 0.4 * period_ns);
    }
    double found_ns = find_period(&thread).period_ns / stretch;
    ck_assert_msg(found_ns == 0 || fabs(found_ns / period_ns - 1) < 0.03, "%g for %g", found_ns,
                  period_ns);
}
END_TEST

START_TEST(phases_of_random_length_have_no_period)
{
    Thread thread = new_thread(_i);
    double mean_ns = ms * pow(1.6, _i % 12);
    thread.rivals = _i / 12;
    while (thread.now_ns < 4000 * ms * (1 + thread.rivals))
        run(&thread, (guint8)cp_random_below(&thread.random, 2 + _i % 3),
            mean_ns * exponential(&thread.random));
    ck_assert_double_eq(find_period(&thread).period_ns, 0);
}
END_TEST

START_TEST(a_few_samples_over_years_have_no_period)
{
    Thread thread = new_thread(1);
    run(&thread, 0, 300 * ms);
    thread.now_ns = 1e18;
    run(&thread, 1, 20 * ms);
    ck_assert_double_eq(find_period(&thread).period_ns, 0);
}
END_TEST

Suite *cp_test_suite(void)
{
    Suite *suite = suite_create("iteration");
    TCase *seeded = tcase_create("seeded");
    tcase_set_timeout(seeded, 60);
    tcase_add_loop_test(seeded, a_training_step_is_found_and_not_its_layers_or_its_logging, 0, 5);
    tcase_add_loop_test(seeded, equal_calls_are_grouped_by_the_pause_between_steps, 0, 10);
    tcase_add_loop_test(seeded, events_at_random_times_have_no_rhythm, 0, 10);
    tcase_add_loop_test(seeded, the_period_of_two_functions_or_of_work_and_sleep_is_found, 0, 12);
    tcase_add_loop_test(seeded, the_set_up_before_a_loop_is_left_out, 0, 3);
    tcase_add_loop_test(seeded, a_loop_faster_than_the_timers_gives_no_false_period, 0, 28);
    tcase_add_loop_test(seeded, phases_of_random_length_have_no_period, 0, 36);
    tcase_add_loop_test(seeded, a_loop_is_found_while_rivals_come_and_go, 0, 10);
    tcase_add_loop_test(seeded, taking_turns_on_a_core_is_no_iteration, 0, 12);
    tcase_add_test(seeded, a_few_samples_over_years_have_no_period);
    suite_add_tcase(suite, seeded);
    return suite;
}
