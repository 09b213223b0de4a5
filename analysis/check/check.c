#include "config.h"
#include "analysis/check/check.h"

#include <math.h>

#include "analysis/check/hosts.h"
#include "analysis/runs.h"
#include "core/bytes.h"

typedef struct {
    const CpHardware *hardware;
    CpOutcome *outcome;
    CpHostBook *book;
    const char *const *varying; /* the labels that tell the results apart, but for their place */
    CpTable *judged, *unjudged;
    json_t *figures;        /* NULL unless they are wanted */
    GHashTable *limits_met; /* the limits that found something to judge */
} Check;

static const char *hosts_of(const CpSeries *series)
{
    const char *narrower = cp_labels_get(series->labels, "host");
    return narrower ? narrower : cp_labels_get(series->labels, "hosts");
}

static const char *gpu_of(const CpSeries *series)
{
    const char *index = cp_labels_get(series->labels, "info.gpu_index");
    return index ? index : cp_labels_get(series->labels, "device");
}

static char *describe_place(const CpSeries *series)
{
    const char *hosts = hosts_of(series), *gpu = gpu_of(series);
    const char *peer = cp_labels_get(series->labels, "peer");
    return g_strconcat(hosts ? hosts : "unnamed hosts", gpu ? " device " : "", gpu ? gpu : "",
                       peer ? " to " : "", peer ? peer : "", NULL);
}

/* Sockets can fill a slow network, and are then no fault. */
static gboolean fell_back_to_sockets(const CpHardware *hardware, const CpRun *run)
{
    const double most_for_tcp_gbit_s = 100;
    return hardware->nics_per_node * hardware->nic_gbit_s > most_for_tcp_gbit_s &&
           cp_run_used_sockets(run);
}

static void enter_run(Check *check, const CpRun *run)
{
    CpFindings *findings = check->outcome->findings;
    CpStatus status = cp_run_verdict(run);
    /* A run that never started has no hosts, and nothing to say of any. */
    if (run->hosts || status == CP_STATUS_OK)
        cp_host_book_enter(check->book, run->hosts);
    if (run->nodes > 1 && check->hardware->nics_per_node)
        cp_host_book_require(check->book, CP_PART_NETWORK);

    g_autofree char *ending = cp_run_describe_ending(run);
    if (cp_status_is_failure(status)) {
        cp_findings_add(findings, CP_SEVERITY_FAILURE, "failed_run", run->benchmark, "%s.", ending);
        if (run->hosts)
            cp_host_book_fail_run(check->book, run->hosts);
    } else if (status == CP_STATUS_SKIPPED) {
        cp_findings_add(findings, CP_SEVERITY_WARNING, "skipped_run", run->benchmark, "%s.",
                        ending);
    } else if (fell_back_to_sockets(check->hardware, run)) {
        cp_findings_add(findings, CP_SEVERITY_FAILURE, "transport", run->benchmark,
                        "%s, but over TCP sockets instead of the NICs' RDMA.", ending);
        cp_host_book_mark(check->book, run->hosts, CP_PART_NETWORK, CP_CHECK_FAIL, NULL);
    }
}

static CpSeverity severity_of(const CpJudgement *judgement)
{
    if (judgement->verdict != CP_CHECK_UNTESTED)
        return judgement->verdict == CP_CHECK_FAIL ? CP_SEVERITY_FAILURE : CP_SEVERITY_NOTE;
    return judgement->suspect || judgement->part == CP_PART_LIMITS ? CP_SEVERITY_FAILURE
                                                                   : CP_SEVERITY_WARNING;
}

static char *remarks_of(const CpJudgement *judgement)
{
    const char *caveat = cp_series_caveat(judgement->series->labels);
    if (judgement->remark && caveat)
        return g_strconcat(judgement->remark, "; ", caveat, NULL);
    return g_strdup(caveat ? caveat : judgement->remark);
}

static char *describe(const CpJudgement *judgement, const char *title, const char *place)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s on %s", title, place);
    if (!isnan(judgement->measured))
        g_string_append_printf(text, ": %.4g %s", judgement->measured, judgement->unit);
    if (judgement->size_bytes != CP_NO_INTEGER)
        g_string_append_printf(text, " at %s", cp_bytes_format(judgement->size_bytes).text);
    if (judgement->part != CP_PART_LIMITS && !isnan(judgement->measured))
        g_string_append_printf(text, ", %.2f of the expected %.4g", cp_judgement_ratio(judgement),
                               judgement->expected);
    g_string_append_printf(text, "; the limit is %.4g (%s)", judgement->limit, judgement->basis);
    g_autofree char *remarks = remarks_of(judgement);
    g_string_append_printf(text, "%s%s.", remarks ? "; " : "", remarks ? remarks : "");
    if (judgement->hint && judgement->verdict == CP_CHECK_FAIL)
        g_string_append_printf(text, " %s", judgement->hint);
    return g_string_free(text, FALSE);
}

static void record(Check *check, const CpJudgement *judgement)
{
    const CpSeries *series = judgement->series;
    if (judgement->verdict == CP_CHECK_FAIL || judgement->proves)
        cp_host_book_mark(check->book, hosts_of(series), judgement->part, judgement->verdict,
                          gpu_of(series));
    if (judgement->suspect)
        cp_host_book_suspect(check->book, hosts_of(series), judgement->part);

    g_autofree char *title = cp_labels_title(series->labels, check->varying);
    g_autofree char *place = describe_place(series);
    g_autofree char *subject = g_strconcat(title, " on ", place, NULL);
    g_autofree char *message = describe(judgement, title, place);
    CpSeverity severity = severity_of(judgement);
    static const char *const kinds[] = {"too_little_data", "within_limit", "below_limit"};
    CpFinding *finding = cp_findings_add(
        severity == CP_SEVERITY_FAILURE ? check->outcome->findings : check->outcome->items,
        severity, kinds[judgement->verdict], subject, "%s", message);
    if (severity != CP_SEVERITY_FAILURE && !check->figures)
        return;
    cp_json_set_labels(finding->facts, series->labels);
    cp_json_set_text(finding->facts, "verdict", cp_check_verdict_names[judgement->verdict]);
    cp_json_set_text(finding->facts, "part", cp_part_names[judgement->part]);
    cp_json_set_text(finding->facts, "basis", judgement->basis);
    cp_json_set_integer(finding->facts, "size_bytes", judgement->size_bytes);
    cp_json_set_real(finding->facts, "measured", judgement->measured);
    cp_json_set_real(finding->facts, "expected", judgement->expected);
    cp_json_set_real(finding->facts, "limit", judgement->limit);
    cp_json_set_real(finding->facts, "ratio", cp_judgement_ratio(judgement));
    cp_json_set_text(finding->facts, "unit", judgement->unit);
    g_autofree char *remarks = remarks_of(judgement);
    cp_json_set_text(finding->facts, "remark", remarks);
    if (check->figures)
        json_array_append(check->figures, finding->facts);
}

/* `judgement` is the worst of `count` that ended alike. */
static void add_row(Check *check, const CpJudgement *judgement, guint count)
{
    CpTable *table = check->judged;
    g_autofree char *title = cp_labels_title(judgement->series->labels, check->varying);
    g_autofree char *place = describe_place(judgement->series);
    g_autofree char *remarks = remarks_of(judgement);
    cp_table_add_row(table, severity_of(judgement));
    cp_table_add_text(table, cp_check_verdict_names[judgement->verdict]);
    cp_table_add_text(table, title);
    if (count > 1)
        cp_table_add_cell(table, NAN, "%s, worst of %u", place, count);
    else
        cp_table_add_text(table, place);
    cp_table_add_size(table, judgement->size_bytes);
    cp_table_add_number(table, judgement->measured);
    cp_table_add_number(table, judgement->expected);
    double ratio = cp_judgement_ratio(judgement);
    if (isfinite(ratio))
        cp_table_add_cell(table, ratio, "%.2f", ratio);
    else
        cp_table_add_text(table, NULL);
    cp_table_add_number(table, judgement->limit);
    cp_table_add_text(table, judgement->unit);
    cp_table_add_text(table, judgement->basis);
    cp_table_add_text(table, remarks);
}

static gboolean end_alike(const CpJudgement *a, const CpJudgement *b)
{
    return a->verdict == b->verdict && a->verdict != CP_CHECK_FAIL && a->basis == b->basis &&
           a->unit == b->unit && a->remark == b->remark && a->suspect == b->suspect;
}

/* Every failure gets a row. The rest of one test, which may have run on every node, share rows. */
static void tabulate(Check *check, const GArray *judgements)
{
    g_autofree gboolean *shown = g_new0(gboolean, judgements->len);
    for (guint i = 0; i < judgements->len; i++) {
        const CpJudgement *worst = &g_array_index(judgements, CpJudgement, i);
        if (shown[i])
            continue;
        guint count = 1;
        for (guint j = i + 1; worst->verdict != CP_CHECK_FAIL && j < judgements->len; j++) {
            const CpJudgement *other = &g_array_index(judgements, CpJudgement, j);
            if (!end_alike(worst, other))
                continue;
            shown[j] = TRUE;
            count++;
            worst = cp_judgement_ratio(other) < cp_judgement_ratio(worst) ? other : worst;
        }
        add_row(check, worst, count);
    }
}

/* `test` holds series that differ only in their place. */
static void judge_test(Check *check, const GPtrArray *test)
{
    g_autoptr(GArray) judgements = g_array_new(FALSE, FALSE, sizeof(CpJudgement));
    CpExpectation expectation = {0};
    for (guint i = 0; i < test->len; i++) {
        const CpSeries *series = test->pdata[i];
        expectation = cp_expectation_of(check->hardware, series);
        if (!isnan(expectation.busbw_gb_s)) {
            CpJudgement judgement = cp_judge_by_expectation(series, &expectation);
            g_array_append_val(judgements, judgement);
        }
        for (guint j = 0; j < check->hardware->limits->len; j++) {
            CpLimit *limit = check->hardware->limits->pdata[j];
            if (!cp_limit_applies(limit, series->labels))
                continue;
            guint before = judgements->len;
            cp_judge_by_limit(series, limit, judgements);
            if (cp_limit_has_bound(limit)
                    ? judgements->len > before && cp_limit_is_reached(limit, series)
                    : !isnan(expectation.busbw_gb_s))
                g_hash_table_add(check->limits_met, limit);
        }
    }
    for (guint i = 0; i < judgements->len; i++)
        record(check, &g_array_index(judgements, CpJudgement, i));
    tabulate(check, judgements);
    if (judgements->len == 0) {
        g_autofree char *title =
            cp_labels_title(((const CpSeries *)test->pdata[0])->labels, check->varying);
        cp_table_add_row(check->unjudged, CP_SEVERITY_NOTE);
        cp_table_add_text(check->unjudged, title);
        cp_table_add_text(check->unjudged, expectation.basis);
        cp_findings_add(check->outcome->items, CP_SEVERITY_WARNING, "no_expectation", title,
                        "%s has no expectation: %s.", title, expectation.basis);
    }
}

static void report_idle_limits(Check *check)
{
    for (guint i = 0; i < check->hardware->limits->len; i++) {
        const CpLimit *limit = check->hardware->limits->pdata[i];
        if (!g_hash_table_contains(check->limits_met, limit))
            cp_findings_add(
                check->outcome->findings, CP_SEVERITY_FAILURE, "too_little_data", limit->origin,
                "Too little data: no result matches the limit at %s and covers its sizes.",
                limit->origin);
    }
}

static void judge_results(Check *check, const CpResults *results)
{
    g_autoptr(GPtrArray) runs = cp_runs_ok(results->runs);
    g_autoptr(GPtrArray) series = cp_series_collect(runs, NULL, NULL);
    g_autoptr(GPtrArray) varying = cp_series_varying(series);
    for (guint i = varying->len; i-- > 0;)
        if (cp_dimension_of(varying->pdata[i]) >= CP_DIMENSION_PLACE)
            g_ptr_array_remove_index(varying, i);
    g_ptr_array_add(varying, NULL);
    check->varying = (const char *const *)varying->pdata;

    g_autoptr(GPtrArray) tests = cp_series_partition(series, cp_dimension_is_not_place, NULL);
    for (guint i = 0; i < tests->len; i++)
        judge_test(check, tests->pdata[i]);
    check->varying = NULL;
    report_idle_limits(check);
    if (cp_table_rows(check->judged) == 0 && series->len > 0)
        cp_findings_add(
            check->outcome->findings, CP_SEVERITY_FAILURE, "no_expectation",
            check->hardware->system,
            "System %s has no expectation for any of these results; the table says why. "
            "Its 'hardware:' and 'limits:' give expectations.",
            check->hardware->system);
    else if (cp_table_rows(check->unjudged) > 0)
        cp_findings_add(check->outcome->findings, CP_SEVERITY_WARNING, "no_expectation",
                        check->hardware->system,
                        "Tests that count for nothing, since they have no expectation: %u.",
                        cp_table_rows(check->unjudged));
}

CpOutcome *cp_check(const CpResults *results, const CpHardware *hardware,
                    const CpCheckOptions *options)
{
    g_autoptr(CpHostBook) book = cp_host_book_new(hardware);
    g_autoptr(GHashTable) limits_met = g_hash_table_new(NULL, NULL);
    Check check = {
        .hardware = hardware,
        .outcome = cp_outcome_new("commsperf check"),
        .book = book,
        .judged =
            cp_table_new("Measured against expected", "verdict", "test", "where", "size",
                         "measured", "expected", "ratio", "limit", "unit", "basis", "remark", NULL),
        .unjudged = cp_table_new("No expectation", "test", "because", NULL),
        .figures = options && options->lists_results ? json_array() : NULL,
        .limits_met = limits_met,
    };
    if (options && options->hosts)
        cp_host_book_enter(book, options->hosts);
    for (CpPart part = 0; options && part < CP_PART_COUNT; part++)
        if (options->required[part])
            cp_host_book_require(book, part);
    for (guint i = 0; i < results->nodes->len; i++)
        cp_host_book_enter(book, ((const CpNode *)results->nodes->pdata[i])->host);
    for (guint i = 0; i < results->runs->len; i++)
        enter_run(&check, results->runs->pdata[i]);
    cp_runs_report_warnings(results->runs, "A run", check.outcome->findings);
    judge_results(&check, results);

    if (check.figures)
        json_object_set_new(check.outcome->details, "results", check.figures);
    cp_outcome_add_table(check.outcome, check.judged);
    cp_outcome_add_table(check.outcome, check.unjudged);
    cp_host_book_conclude(book, check.outcome);
    return check.outcome;
}
