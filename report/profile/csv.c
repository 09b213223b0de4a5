#include "config.h"
#include "report/profile/profile.h"

#include "core/jsonl.h"
#include "results/writer.h"

typedef struct {
    const CpProfile *profile;
    FILE *out;
    GString *stack, *line;
} Export;

/* In the order of the columns; a number below 0 is left empty. */
typedef struct {
    const char *kind;
    const CpProfileHost *host;
    const CpProfileProcess *process;
    gint64 start_ns, duration_ns;
    const char *name, *subject;
    gint64 value, thread, cpu, gpu, stream;
    const char *stack;
} Row;

static const Row empty_row = {.value = -1, .thread = -1, .cpu = -1, .gpu = -1, .stream = -1};

static void append_text(GString *line, const char *text)
{
    g_string_append_c(line, ',');
    if (text && *text)
        cp_csv_append_text(line, text);
}

static void append_integer(GString *line, gint64 number)
{
    char digits[24];
    g_string_append_len(line, digits, cp_jsonl_put_integer(digits, number) - digits);
}

static void append_number(GString *line, gint64 number)
{
    g_string_append_c(line, ',');
    if (number >= 0)
        append_integer(line, number);
}

static void put_row(const Export *export, const Row *row)
{
    GString *line = g_string_assign(export->line, row->kind);
    append_text(line, row->host->name);
    append_text(line, row->process ? row->process->name : NULL);
    append_number(line, row->process ? row->process->pid : -1);
    append_number(line, row->process ? row->process->rank : -1);
    append_integer(g_string_append_c(line, ','), row->start_ns - export->profile->start_ns);
    append_number(line, row->duration_ns);
    append_text(line, row->name);
    append_text(line, row->subject);
    const gint64 numbers[] = {row->value, row->thread, row->cpu, row->gpu, row->stream};
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        append_number(line, numbers[i]);
    append_text(line, row->stack);
    g_string_append_c(line, '\n');
    fwrite_unlocked(line->str, 1, line->len, export->out);
}

static void take_sample(const CpProfileSample *sample, gpointer data)
{
    const Export *export = data;
    g_string_truncate(export->stack, 0);
    cp_stack_append_path(sample->stack, export->stack);
    Row row = empty_row;
    row.kind = "sample";
    row.host = sample->process->host;
    row.process = sample->process;
    row.start_ns = sample->time_ns;
    row.duration_ns = (gint64)sample->weight_ns;
    row.name = sample->stack->function->name;
    row.subject = sample->stack->function->library;
    row.thread = sample->tid;
    row.cpu = sample->cpu;
    row.stack = export->stack->str;
    put_row(export, &row);
}

static void take_reading(const CpProfileReading *reading, gpointer data)
{
    Row row = empty_row;
    row.kind = cp_host_metric_is_level(reading->series->metric) ? "level" : "counter";
    row.host = reading->series->host;
    row.start_ns = reading->start_ns;
    row.duration_ns = reading->end_ns - reading->start_ns;
    row.name = cp_host_metric_name(reading->series->metric);
    row.subject = reading->series->subject;
    row.value = (gint64)MIN(reading->value, 0x1p62);
    put_row(data, &row);
}

static void take_span(const CpProfileSpan *span, gpointer data)
{
    Row row = empty_row;
    row.kind = span->gpu ? "gpu" : "collective";
    row.host = span->process->host;
    row.process = span->process;
    row.start_ns = span->start_ns;
    row.duration_ns = span->end_ns - span->start_ns;
    row.name = span->operation->name;
    row.subject = cp_activity_name(span->operation->activity);
    row.value = span->bytes;
    if (span->gpu) {
        row.gpu = span->gpu->number;
        row.stream = span->stream;
    }
    put_row(data, &row);
}

void cp_profile_write_csv(CpProfile *profile, FILE *out)
{
    g_autoptr(GString) stack = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    fputs("kind,host,process,pid,rank,start_ns,duration_ns,name,subject,value,thread,cpu,gpu,"
          "stream,stack\n",
          out);
    cp_profile_visit(profile, &(CpProfileVisitor){take_sample, take_reading, take_span, take_span},
                     &(Export){profile, out, stack, line});
}
