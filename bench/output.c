#include "config.h"
#include "bench/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/words.h"
#include "core/clock.h"
#include "core/jsonl.h"
#include "core/random.h"

enum { FORMAT_VERSION = 1, LONGEST_RECORD = 4 << 20, MOST_FLAGS = 128 };

struct CpOutput {
    const CpOutputOptions *options;
    bool leader, ended;
    FILE *log, *record; /* NULL in all but the leader; `record` also without --record */
    CpJsonl json;
    CpError write_error;
    pthread_mutex_t lock; /* against a watchdog's cp_output_break_off */
};

typedef struct {
    int64_t format, nodes, ranks;
    const char *tool, *name, *benchmark, *backend, *hosts, *started, *launch;
} Begin;

// clang-format off
#define BEGIN_COLUMN(field, type) {#field, CP_COLUMN_##type, offsetof(Begin, field)}
// clang-format on
static const CpColumn begin_columns[] = {
    BEGIN_COLUMN(format, INTEGER),
    BEGIN_COLUMN(tool, TEXT),
    BEGIN_COLUMN(name, TEXT),
    BEGIN_COLUMN(benchmark, TEXT),
    BEGIN_COLUMN(backend, TEXT),
    BEGIN_COLUMN(nodes, INTEGER),
    BEGIN_COLUMN(ranks, INTEGER),
    BEGIN_COLUMN(hosts, TEXT),
    BEGIN_COLUMN(started, TEXT),
    BEGIN_COLUMN(launch, TEXT),
    {0},
};

static int compare_files(const void *a, const void *b)
{
    const struct stat *x = a, *y = b;
    if (x->st_dev != y->st_dev)
        return x->st_dev < y->st_dev ? -1 : 1;
    return (x->st_ino > y->st_ino) - (x->st_ino < y->st_ino);
}

static bool is_first_use(const struct stat *file)
{
    static void *used;
    if (tfind(file, &used, compare_files))
        return false;
    struct stat *copy = malloc(sizeof *copy);
    if (copy)
        tsearch(memcpy(copy, file, sizeof *copy), &used, compare_files);
    return true;
}

/* Always to append, because another process may add the last line. */
static FILE *open_file(const char *path, int flags, CpError *error)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "a");
    if (!file)
        cp_error_set(error, "cannot write %s: %s", path, strerror(errno));
    return file;
}

static FILE *create_file(const char *path, CpError *error)
{
    FILE *file = open_file(path, O_CREAT, error);
    struct stat about;
    if (!file || fstat(fileno(file), &about) != 0 || !S_ISREG(about.st_mode) ||
        !is_first_use(&about) || ftruncate(fileno(file), 0) == 0)
        return file;
    cp_error_set(error, "cannot write %s: %s", path, strerror(errno));
    fclose(file);
    return NULL;
}

static FILE *create_record(const char *path, FILE *log, CpError *error)
{
    struct stat of_log, of_record;
    if (fstat(fileno(log), &of_log) == 0 && S_ISREG(of_log.st_mode) &&
        stat(path, &of_record) == 0 && compare_files(&of_log, &of_record) == 0) {
        cp_error_set(error, "--record: the table already goes to %s; name another file", path);
        return NULL;
    }
    return create_file(path, error);
}

CpOutput *cp_output_open(const CpOutputOptions *options, bool leader, CpError *error)
{
    CpOutput *output = calloc(1, sizeof *output);
    char *buffer = malloc(LONGEST_RECORD);
    if (!output || !buffer) {
        free(output);
        free(buffer);
        cp_error_set(error, "out of memory");
        return NULL;
    }
    *output = (CpOutput){.options = options,
                         .leader = leader,
                         .json = {.buffer = buffer, .capacity = LONGEST_RECORD},
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!leader)
        return output;
    output->log = options->log_path ? create_file(options->log_path, error) : stdout;
    if (output->log && options->record_path)
        output->record = create_record(options->record_path, output->log, error);
    if (output->log && (output->record || !options->record_path))
        return output;
    cp_output_free(output);
    return NULL;
}

void cp_output_free(CpOutput *output)
{
    if (!output)
        return;
    if (output->log && output->log != stdout)
        fclose(output->log);
    if (output->record)
        fclose(output->record);
    free(output->json.buffer);
    free(output);
}

/* Takes the lock and returns true, if there is anything to write to. */
static bool start_writing(CpOutput *output)
{
    pthread_mutex_lock(&output->lock);
    if (output->log && !output->ended)
        return true;
    pthread_mutex_unlock(&output->lock);
    return false;
}

static void flush(CpOutput *output, FILE *file, const char *path)
{
    if (file && (fflush(file) != 0 || ferror(file)) && !output->write_error.text[0])
        cp_error_set(&output->write_error, "cannot write %s: %s", path ? path : "to stdout",
                     strerror(errno));
}

static void finish_writing(CpOutput *output)
{
    flush(output, output->record, output->options->record_path);
    flush(output, output->log, output->options->log_path);
    pthread_mutex_unlock(&output->lock);
}

static void start_record(CpOutput *output, const char *kind)
{
    output->json.length = 0;
    cp_jsonl_begin(&output->json);
    cp_jsonl_text(&output->json, "record", kind);
}

static void finish_record(CpOutput *output)
{
    if (!cp_jsonl_end(&output->json))
        cp_error_set(&output->write_error, "a record is longer than %d bytes", LONGEST_RECORD);
    if (output->record)
        fwrite(output->json.buffer, 1, output->json.length, output->record);
}

static void put_line(CpOutput *output, const char *kind, const CpColumn *columns, const void *cells)
{
    fprintf(output->log, "#@ %s", kind);
    cp_words_put_cells(output->log, columns, cells);
    fputc('\n', output->log);
    start_record(output, kind);
    cp_jsonl_columns(&output->json, columns, cells);
    finish_record(output);
}

static void write_line(CpOutput *output, const char *kind, const CpColumn *columns,
                       const void *cells)
{
    if (!start_writing(output))
        return;
    put_line(output, kind, columns, cells);
    finish_writing(output);
}

static void write_text(CpOutput *output, const char *kind, const char *key, const char *text)
{
    write_line(output, kind, (const CpColumn[]){{key, CP_COLUMN_TEXT, 0}, {0}}, &text);
}

const char *cp_output_launch_id(void)
{
    static char id[17];
    if (!id[0]) {
        uint64_t now = cp_random_mix((uint64_t)cp_clock_read_ns(CLOCK_REALTIME));
        snprintf(id, sizeof id, "%016" PRIx64, cp_random_mix(now + (uint64_t)getpid()));
    }
    return id;
}

void cp_output_begin(CpOutput *output, const CpRunStart *start)
{
    char started[32];
    struct tm utc;
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    Begin begin = {.format = FORMAT_VERSION,
                   .tool = "commsperf",
                   .name = output->options->name,
                   .benchmark = start->benchmark,
                   .backend = start->backend,
                   .nodes = start->nodes ? start->nodes : 1,
                   .ranks = start->ranks ? start->ranks : 1,
                   .hosts = start->hosts ? start->hosts : host,
                   .started = started,
                   .launch = cp_output_launch_id()};
    write_line(output, "begin", begin_columns, &begin);
}

void cp_output_fact(CpOutput *output, const char *key, const char *format, ...)
{
    char *value;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    write_text(output, "facts", key, value);
    free(value);
}

static void write_command(CpOutput *output, int argc, char **argv)
{
    char *command = NULL;
    size_t length;
    FILE *text = open_memstream(&command, &length);
    if (!text)
        return;
    for (int i = 0; i < argc; i++)
        fprintf(text, strchr(argv[i], ' ') ? "%s'%s'" : "%s%s", i ? " " : "", argv[i]);
    if (fclose(text) == 0)
        write_text(output, "facts", "info.command", command);
    free(command);
}

/* These say where the results go or what to assert, not what to measure. */
static bool is_parameter(const char *flag)
{
    return strcmp(flag, "record") != 0 && strcmp(flag, "log") != 0 && strcmp(flag, "name") != 0 &&
           strcmp(flag, "output_file") != 0 && strncmp(flag, "expect-", strlen("expect-")) != 0;
}

void cp_output_command(CpOutput *output, const CpUsage *usage, int argc, char **argv)
{
    write_command(output, argc, argv);

    /* Parses again, with a table that keeps each value as it was typed. */
    struct {
        const char *values[MOST_FLAGS];
        bool given[MOST_FLAGS];
        char keys[MOST_FLAGS][48];
    } seen = {0};
    CpFlag flags[MOST_FLAGS + 1] = {{0}};
    int count = 0;
    for (int t = 0; t < CP_FLAG_TABLES; t++)
        for (const CpFlag *f = usage->tables[t]; f && f->name && count < MOST_FLAGS; f++, count++)
            flags[count] = (CpFlag){f->name, f->letter, f->value_name, .text = &seen.values[count],
                                    .given = &seen.given[count]};
    CpUsage as_typed = {.program = usage->program, .operands = "", .tables = {flags}};
    cp_flags_parse(&as_typed, argc, argv, NULL, NULL);

    CpColumn columns[MOST_FLAGS + 1] = {{0}};
    int used = 0;
    for (int i = 0; i < count; i++) {
        if (!seen.given[i] || !is_parameter(flags[i].name))
            continue;
        if (!seen.values[i])
            seen.values[i] = "1";
        snprintf(seen.keys[i], sizeof seen.keys[i], "param.%s", flags[i].name);
        columns[used++] = (CpColumn){seen.keys[i], CP_COLUMN_TEXT, i * sizeof *seen.values};
    }
    if (used > 0)
        write_line(output, "facts", columns, seen.values);
}

void cp_output_warn(CpOutput *output, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_text(output, "warning", "text", text);
    if (output->leader)
        fprintf(stderr, "%s: warning: %s\n", program_invocation_short_name, text);
}

void cp_output_provisional(CpOutput *output, const CpMeasurement *row)
{
    write_line(output, "provisional", cp_measurement_columns, row);
}

void cp_output_rows(CpOutput *output, const CpMeasurement *rows, size_t count)
{
    if (count == 0 || !start_writing(output))
        return;
    cp_words_put_rows(output->log, rows, count);
    for (size_t i = 0; output->record && i < count; i++) {
        start_record(output, "row");
        cp_jsonl_columns(&output->json, cp_measurement_columns, &rows[i]);
        cp_jsonl_text(&output->json, "status", rows[i].skipped ? "skipped" : NULL);
        finish_record(output);
    }
    finish_writing(output);
}

void cp_output_print(CpOutput *output, const char *format, ...)
{
    if (!start_writing(output))
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(output->log, format, arguments);
    va_end(arguments);
    /* Whole lines, so that other output does not land inside one. */
    if (*format && format[strlen(format) - 1] == '\n')
        finish_writing(output);
    else
        pthread_mutex_unlock(&output->lock);
}

static void write_end(CpOutput *output, CpStatus status, const char *detail)
{
    if (!start_writing(output))
        return;
    const char *cells[] = {cp_status_name(status), status == CP_STATUS_OK ? NULL : detail};
    static const CpColumn columns[] = {
        {"status", CP_COLUMN_TEXT, 0}, {"detail", CP_COLUMN_TEXT, sizeof(char *)}, {0}};
    put_line(output, "end", columns, cells);
    output->ended = true;
    finish_writing(output);
}

static void complain(const char *text)
{
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

int cp_output_end(CpOutput *output, CpStatus status, const char *detail)
{
    if (output->write_error.text[0] && !cp_status_is_failure(status))
        write_end(output, CP_STATUS_FAILED, output->write_error.text);
    write_end(output, status, detail);
    if (output->leader && cp_status_is_failure(status) && detail)
        complain(detail);
    if (output->write_error.text[0])
        complain(output->write_error.text);
    return cp_status_is_failure(status) || output->write_error.text[0] ? CP_EXIT_FAILURE
                                                                       : CP_EXIT_OK;
}

void cp_output_take_over(CpOutput *output)
{
    const CpOutputOptions *options = output->options;
    pthread_mutex_lock(&output->lock);
    if (!output->log) {
        /* The leader's files, if this host can see them. */
        output->log = options->log_path ? open_file(options->log_path, 0, NULL) : NULL;
        output->log = output->log ? output->log : stdout;
        output->record = options->record_path ? open_file(options->record_path, 0, NULL) : NULL;
    }
    pthread_mutex_unlock(&output->lock);
}

void cp_output_break_off(CpOutput *output, CpStatus status, const char *detail)
{
    complain(detail);
    cp_output_take_over(output);
    write_end(output, status, detail);
}
