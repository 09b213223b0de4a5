/* Late ranks, hangs and clocks, on made-up jobs whose answers are known. Each rank has a host and a
 * clock of its own. */
#include "config.h"

#include "analysis/trace/review.h"
#include "core/random.h"
#include "recording/clocks.h"
#include "tests/unit.h"

enum { MAX_RANKS = 16, TRANSFER_NS = 100000 };
#define MS 1000000LL

typedef struct {
    int ranks;
    GString *traces[MAX_RANKS];
    long long now_ns[MAX_RANKS]; /* true time */
    int seq[MAX_RANKS][MAX_RANKS];
} Job;

static long long clock_of(int rank, long long true_ns)
{
    return true_ns + 3600000 * MS * (rank * 7919 % 13);
}

G_GNUC_PRINTF(3, 4) static void say(Job *job, int rank, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(job->traces[rank], "{%s}\n", g_strdelimit(line, "'", '"'));
}

/* The wall clocks are `skew_ns` apart. */
static Job start_job(int ranks, long long skew_ns)
{
    Job job = {.ranks = ranks};
    for (int rank = 0; rank < ranks; rank++) {
        job.traces[rank] = g_string_new(NULL);
        say(&job, rank,
            "'type':'process','format':1,'host':'n%02d','time_ns':%lld,'wall_ns':%lld,"
            "'backend':'mpi','pid':1,'rank':%d,'started_ns':%lld,'heartbeat_ns':250000000",
            rank, clock_of(rank, 0), 1800000000000 * MS + rank * skew_ns, rank, clock_of(rank, 0));
    }
    return job;
}

/* An allreduce of `count` ranks, `stride` apart. The three name its communicator. */
static void allreduce(Job *job, int first, int stride, int count)
{
    long long end_ns = 0;
    for (int i = 0; i < count; i++)
        end_ns = MAX(end_ns, job->now_ns[first + i * stride] + TRANSFER_NS);
    for (int i = 0; i < count; i++) {
        int rank = first + i * stride;
        say(job, rank,
            "'type':'collective','comm':'%d/%d','rank':%d,'name':'allreduce','size_bytes':8,"
            "'seq':%d,'start_ns':%lld,'duration_ns':%lld",
            first, stride, i, job->seq[rank][stride]++, clock_of(rank, job->now_ns[rank]),
            end_ns - job->now_ns[rank]);
        job->now_ns[rank] = end_ns;
    }
}

static void beat(Job *job, int rank, long long true_ns)
{
    say(job, rank, "'type':'heartbeat','time_ns':%lld", clock_of(rank, true_ns));
}

static void join(Job *job, int rank, const char *comm, int entered)
{
    say(job, rank, "'type':'communicator','comm':'%s','rank':%d,'ranks':%d,'entered':%d", comm,
        rank, job->ranks, entered);
}

static void wait_in(Job *job, int rank, const char *comm, const char *state, long long waited_ns)
{
    join(job, rank, comm, 1);
    say(job, rank,
        "'type':'open','comm':'%s','rank':%d,'name':'allreduce','size_bytes':8,'seq':0,"
        "'position':0,'state':'%s','waited_ns':%lld",
        comm, rank, state, waited_ns);
}

static CpRecording *finish_job(Job *job)
{
    const char *names[MAX_RANKS];
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int rank = 0; rank < job->ranks; rank++) {
        names[rank] = "trace";
        g_ptr_array_add(contents, g_string_free_to_bytes(job->traces[rank]));
    }
    CpRecording *recording =
        cp_recording_open_files("job", names, (GBytes **)contents->pdata, contents->len, NULL);
    ck_assert_uint_eq(recording->problems->len, 0);
    return recording;
}

/* `expected` lists each failure's rank, or "stuck", and its cause. */
static void assert_failures(Job *job, const char *expected)
{
    g_autoptr(CpRecording) recording = finish_job(job);
    g_autoptr(GPtrArray) findings = cp_findings_new();
    g_autoptr(GString) found = g_string_new(NULL);
    cp_trace_diagnose(recording, findings);
    for (guint i = 0; i < findings->len; i++) {
        const CpFinding *finding = findings->pdata[i];
        if (finding->severity == CP_SEVERITY_FAILURE)
            g_string_append_printf(found, "%s %s;",
                                   strcmp(finding->kind, "rank") ? finding->kind : finding->subject,
                                   json_string_value(json_object_get(finding->facts, "cause")));
    }
    ck_assert_str_eq(found->str, expected);
}

/* Each step is 10 to 12 ms of work, an allreduce within each group of 4, and one across them. */
static Job train(guint64 seed, int slow_rank, long long delay_ns)
{
    Job job = start_job(MAX_RANKS, 5000 * MS);
    CpRandom random = {seed};
    for (int step = 0; step < 40; step++) {
        for (int rank = 0; rank < MAX_RANKS; rank++)
            job.now_ns[rank] += 10 * MS + (long long)cp_random_below(&random, 2 * MS) +
                                (rank == slow_rank ? delay_ns : 0);
        for (int group = 0; group < 4; group++)
            allreduce(&job, 4 * group, 1, 4);
        for (int group = 0; group < 4; group++)
            allreduce(&job, group, 4, 4);
    }
    return job;
}

START_TEST(jitter_names_no_rank)
{
    for (guint64 seed = 0; seed < 20; seed++) {
        Job job = train(seed, -1, 0);
        assert_failures(&job, "");
    }
}
END_TEST

START_TEST(the_slow_rank_is_named_and_not_those_that_pass_its_delay_on)
{
    for (int rank = 0; rank < MAX_RANKS; rank++) {
        Job job = train((guint64)rank, rank, 3 * MS);
        g_autofree char *expected = g_strdup_printf("%d late;", rank);
        assert_failures(&job, expected);
    }
}
END_TEST

START_TEST(the_cost_is_the_time_that_the_others_waited)
{
    Job job = start_job(4, 0);
    for (int step = 0; step < 10; step++) {
        job.now_ns[2] += 30 * MS;
        allreduce(&job, 0, 1, 4);
    }
    g_autoptr(CpRecording) recording = finish_job(&job);
    g_autoptr(CpTraceReview) review = cp_trace_review(recording);
    const CpLateness *latest = &g_array_index(review->latenesses, CpLateness, 0);
    ck_assert_int_eq(latest->rank, 2);
    ck_assert_int_eq(latest->last_calls, 10);
    ck_assert_double_eq_tol(cp_lateness_cost_s(latest), 0.3, 1e-9);
    ck_assert_double_eq_tol(latest->span_s, 0.301, 1e-9);
    const CpTally *tally = &g_array_index(review->tallies, CpTally, 0);
    ck_assert_double_eq_tol(tally->median_us, 22600, 1e-6);
    ck_assert_double_eq_tol(tally->unhindered_us, 100, 1e-6);
}
END_TEST

START_TEST(a_delay_that_shows_in_two_communicators_counts_once)
{
    Job job = start_job(MAX_RANKS, 0);
    for (int step = 0; step < 10; step++) {
        job.now_ns[6] += 30 * MS;
        for (int group = 0; group < 4; group++)
            allreduce(&job, 4 * group, 1, 4);
        for (int group = 0; group < 4; group++)
            allreduce(&job, group, 4, 4);
    }
    g_autoptr(CpRecording) recording = finish_job(&job);
    g_autoptr(CpTraceReview) review = cp_trace_review(recording);
    const CpLateness *latest = &g_array_index(review->latenesses, CpLateness, 0);
    ck_assert_int_eq(latest->rank, 6);
    ck_assert_double_eq_tol(cp_lateness_cost_s(latest), 0.3, 1e-9);
    ck_assert_double_eq_tol(latest->span_s, 0.302, 1e-9);
    for (guint i = 1; i < MAX_RANKS; i++)
        ck_assert_double_eq_tol(cp_lateness_cost_s(latest + i), 0, 1e-9);
}
END_TEST

START_TEST(a_late_root_of_broadcasts_is_no_all_clear)
{
    Job job = start_job(3, 0);
    for (int rank = 0; rank < 3; rank++)
        say(&job, rank,
            "'type':'collective','comm':'0/"
            "1','rank':%d,'name':'broadcast','seq':0,'duration_ns':%lld",
            rank, rank == 1 ? MS : 900 * MS);
    allreduce(&job, 0, 1, 3);
    g_autoptr(CpRecording) recording = finish_job(&job);
    g_autoptr(CpTraceReview) review = cp_trace_review(recording);
    ck_assert_ptr_null(strstr(review->summary, "No rank holds"));
    const CpFinding *finding = review->findings->pdata[0];
    ck_assert_str_eq(finding->kind, "inconclusive");
    ck_assert(g_str_has_prefix(finding->message, "rank 1 may be late: it spent 0.001 s"));
}
END_TEST

START_TEST(two_ranks_that_are_late_together_are_both_named)
{
    Job job = start_job(8, 0);
    for (int step = 0; step < 10; step++) {
        job.now_ns[4] += 30 * MS;
        job.now_ns[5] += 30 * MS;
        allreduce(&job, 0, 1, 8);
    }
    assert_failures(&job, "4 late;5 late;");
}
END_TEST

START_TEST(collectives_join_clocks_that_are_seconds_apart)
{
    Job job = train(1, -1, 0);
    g_autoptr(CpRecording) recording = finish_job(&job);
    g_autoptr(CpClocks) clocks = cp_clocks_join(recording);
    gint64 error_ns = cp_clocks_error_ns(clocks);
    ck_assert_int_gt(error_ns, 0);
    ck_assert_int_lt(error_ns, MS);
    gint64 first_ns = cp_clocks_since_start_ns(clocks, "n00", clock_of(0, 100 * MS));
    for (int rank = 1; rank < MAX_RANKS; rank++) {
        g_autofree char *host = g_strdup_printf("n%02d", rank);
        gint64 own_ns = cp_clocks_since_start_ns(clocks, host, clock_of(rank, 100 * MS));
        ck_assert_int_le(llabs(own_ns - first_ns), error_ns);
    }
}
END_TEST

START_TEST(without_collectives_the_wall_clocks_count_and_the_error_is_unknown)
{
    Job job = start_job(2, 7 * MS);
    g_autoptr(CpRecording) recording = finish_job(&job);
    g_autoptr(CpClocks) clocks = cp_clocks_join(recording);
    ck_assert_int_eq(cp_clocks_since_start_ns(clocks, "n01", clock_of(1, 0)), 7 * MS);
    ck_assert_int_eq(cp_clocks_error_ns(clocks), CP_NO_INTEGER);
}
END_TEST

static void assert_hang(Job *job, const char *expected)
{
    for (int rank = 0; rank < job->ranks; rank++)
        beat(job, rank, 60000 * MS);
    assert_failures(job, expected);
}

START_TEST(a_short_wait_is_no_hang)
{
    Job job = start_job(2, 0);
    wait_in(&job, 0, "a", "running", 100 * MS);
    join(&job, 1, "a", 0);
    assert_hang(&job, "");
}
END_TEST

START_TEST(an_operation_that_finished_after_the_last_heartbeat_is_no_hang)
{
    Job job = start_job(2, 0);
    for (int rank = 0; rank < 2; rank++) {
        wait_in(&job, rank, "0/1", "running", 50000 * MS);
        beat(&job, rank, job.now_ns[rank] = 50000 * MS);
    }
    allreduce(&job, 0, 1, 2);
    assert_failures(&job, "");
}
END_TEST

START_TEST(an_unrecorded_operation_that_finished_before_its_communicator_closed_is_no_hang)
{
    Job job = start_job(2, 0);
    allreduce(&job, 0, 1, 2);
    for (int rank = 0; rank < 2; rank++) {
        wait_in(&job, rank, "a", "running", 50000 * MS);
        beat(&job, rank, 50000 * MS);
        say(&job, rank,
            "'type':'communicator','comm':'a','rank':%d,'ranks':2,'entered':1,'closed':true", rank);
        say(&job, rank, "'type':'end','time_ns':%lld", clock_of(rank, 60000 * MS));
    }
    assert_failures(&job, "");
}
END_TEST

/* Two ranks that meet every `step_ns`, and live on for 5 s after the last time. */
static Job fall_idle(long long step_ns, int skipped)
{
    Job job = start_job(2, 0);
    for (int step = 0; step < 3; step++) {
        job.now_ns[0] = job.now_ns[1] += step_ns;
        allreduce(&job, 0, 1, 2);
    }
    for (int rank = 0; rank < 2; rank++)
        say(&job, rank, "'type':'heartbeat','time_ns':%lld,'skipped':%d",
            clock_of(rank, job.now_ns[rank] + 5000 * MS), rank * skipped);
    return job;
}

START_TEST(a_job_that_stops_outside_traced_calls_fails)
{
    Job job = fall_idle(100 * MS, 0);
    assert_failures(&job, "stuck idle;");
}
END_TEST

START_TEST(one_long_pause_does_not_hide_a_later_hang)
{
    Job job = fall_idle(3600000 * MS, 0);
    beat(&job, 0, job.now_ns[0] + 601000 * MS);
    assert_failures(&job, "stuck idle;");
}
END_TEST

START_TEST(a_job_with_one_rank_at_unrecorded_work_is_not_idle)
{
    Job job = fall_idle(100 * MS, 7);
    assert_failures(&job, "");
}
END_TEST

START_TEST(a_usual_pause_is_no_hang_and_no_all_clear)
{
    Job job = fall_idle(3000 * MS, 0);
    g_autoptr(CpRecording) recording = finish_job(&job);
    g_autoptr(CpTraceReview) review = cp_trace_review(recording);
    const CpFinding *last = review->findings->pdata[review->findings->len - 1];
    ck_assert(!cp_findings_have_failure(review->findings));
    ck_assert_str_eq(last->kind, "inconclusive");
    ck_assert_ptr_null(strstr(review->summary, "No rank holds"));
}
END_TEST

START_TEST(a_kernel_that_never_started_has_not_entered)
{
    Job job = start_job(2, 0);
    wait_in(&job, 0, "a", "running", 50000 * MS);
    wait_in(&job, 1, "a", "queued", 50000 * MS);
    assert_hang(&job, "stuck never-entered;1 never-entered;");
}
END_TEST

START_TEST(a_rank_that_is_held_up_elsewhere_is_not_blamed)
{
    Job job = start_job(3, 0);
    wait_in(&job, 0, "a", "running", 50000 * MS);
    join(&job, 1, "a", 0);
    wait_in(&job, 1, "b", "running", 50000 * MS);
    join(&job, 2, "b", 0);
    assert_hang(&job, "stuck never-entered;2 never-entered;stuck never-entered;");
}
END_TEST

START_TEST(ranks_that_wait_for_each_other_are_both_named)
{
    Job job = start_job(2, 0);
    for (int rank = 0; rank < 2; rank++) {
        wait_in(&job, rank, rank ? "b" : "a", "running", 50000 * MS);
        join(&job, rank, rank ? "a" : "b", 0);
    }
    assert_hang(&job, "stuck never-entered;1 never-entered;stuck never-entered;0 never-entered;");
}
END_TEST

START_TEST(a_rank_that_left_another_collective_early_disagrees)
{
    Job job = start_job(3, 0);
    wait_in(&job, 0, "a", "running", 50000 * MS);
    wait_in(&job, 1, "a", "running", 50000 * MS);
    join(&job, 2, "a", 1);
    say(&job, 2, "'type':'collective','comm':'a','rank':2,'name':'broadcast','seq':0");
    assert_hang(&job, "stuck mismatch;2 mismatch;");
}
END_TEST

START_TEST(a_receive_that_hangs_names_its_sender)
{
    Job job = start_job(2, 0);
    join(&job, 1, "a", 0);
    say(&job, 0,
        "'type':'open','comm':'a','rank':0,'name':'recv','peer':1,'state':'running',"
        "'waited_ns':50000000000");
    assert_hang(&job, "stuck never-entered;1 never-entered;");
}
END_TEST

START_TEST(a_rank_that_waits_for_a_message_is_not_blamed)
{
    Job job = start_job(3, 0);
    wait_in(&job, 0, "a", "running", 50000 * MS);
    join(&job, 1, "a", 0);
    join(&job, 2, "a", 0);
    say(&job, 2,
        "'type':'open','comm':'a','rank':2,'name':'recv','peer':1,'state':'running',"
        "'waited_ns':50000000000");
    assert_hang(&job, "stuck never-entered;1 never-entered;stuck never-entered;");
}
END_TEST

CP_TEST_SUITE(
    "trace", jitter_names_no_rank, the_slow_rank_is_named_and_not_those_that_pass_its_delay_on,
    the_cost_is_the_time_that_the_others_waited, two_ranks_that_are_late_together_are_both_named,
    collectives_join_clocks_that_are_seconds_apart,
    without_collectives_the_wall_clocks_count_and_the_error_is_unknown, a_short_wait_is_no_hang,
    an_operation_that_finished_after_the_last_heartbeat_is_no_hang,
    an_unrecorded_operation_that_finished_before_its_communicator_closed_is_no_hang,
    a_kernel_that_never_started_has_not_entered, a_rank_that_is_held_up_elsewhere_is_not_blamed,
    ranks_that_wait_for_each_other_are_both_named,
    a_rank_that_left_another_collective_early_disagrees, a_receive_that_hangs_names_its_sender,
    a_rank_that_waits_for_a_message_is_not_blamed, a_job_that_stops_outside_traced_calls_fails,
    one_long_pause_does_not_hide_a_later_hang, a_job_with_one_rank_at_unrecorded_work_is_not_idle,
    a_usual_pause_is_no_hang_and_no_all_clear, a_delay_that_shows_in_two_communicators_counts_once,
    a_late_root_of_broadcasts_is_no_all_clear)
