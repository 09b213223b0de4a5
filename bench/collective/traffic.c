#include "config.h"
#include "bench/collective/traffic.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "bench/collective/environment.h"

enum { NCCL_TESTS_GRANULE = 16, MOST_RANKS = 8192, LONGEST_LINE = 32 * MOST_RANKS };
#define MOST_BYTES 1e14

typedef struct {
    CpTraffic *traffic;
    const char *name;
    double scale;
    int line, rows;
    size_t values, capacity;
    CpError *error;
} Reader;

static bool add_value(Reader *reader, const char *word)
{
    char *end;
    double bytes = strtod(word, &end);
    if (*end || !(bytes >= 0 && bytes * reader->scale <= MOST_BYTES))
        return cp_error_set(reader->error, "%s:%d: bad value '%.40s'; expected 0 to %g bytes",
                            reader->name, reader->line, word, MOST_BYTES);
    if (reader->rows == 0 && reader->values == MOST_RANKS)
        return cp_error_set(reader->error, "%s is for more than %d ranks", reader->name,
                            MOST_RANKS);
    if (reader->values == reader->capacity) {
        reader->capacity = 2 * reader->capacity + 64;
        int64_t *more = reallocarray(reader->traffic->matrix, reader->capacity, sizeof *more);
        if (!more)
            return cp_error_set(reader->error, "%s: out of memory", reader->name);
        reader->traffic->matrix = more;
    }
    reader->traffic->matrix[reader->values++] = (int64_t)(bytes * reader->scale);
    return true;
}

static bool add_row(Reader *reader, char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf", blanks[] = " \t\r\n";
    if (reader->line == 1 && strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    size_t before = reader->values;
    for (char *rest, *word = strtok_r(line, blanks, &rest); word;
         word = strtok_r(NULL, blanks, &rest))
        if (!add_value(reader, word))
            return false;
    int columns = (int)(reader->values - before);
    if (columns > 0 && reader->rows++ == 0)
        reader->traffic->dimension = columns;
    if (reader->rows > reader->traffic->dimension)
        return cp_error_set(reader->error,
                            "%s:%d: more rows than the %d columns; expected a square of bytes",
                            reader->name, reader->line, reader->traffic->dimension);
    return columns == 0 || columns == reader->traffic->dimension ||
           cp_error_set(reader->error, "%s:%d: %d values, but the first row has %d", reader->name,
                        reader->line, columns, reader->traffic->dimension);
}

bool cp_traffic_read_matrix(CpTraffic *traffic, FILE *file, const char *name, double scale,
                            CpError *error)
{
    Reader reader = {traffic, name, scale, .error = error};
    static char line[LONGEST_LINE];
    bool ok = true;
    while (ok && fgets(line, sizeof line, file)) {
        reader.line++;
        ok = strchr(line, '\n') || feof(file)
                 ? add_row(&reader, line)
                 : cp_error_set(error, "%s:%d: not UTF-8 text, or a line of over %d KiB", name,
                                reader.line, LONGEST_LINE >> 10);
    }
    if (ok && ferror(file))
        return cp_error_set(error, "cannot read %s: %s", name, strerror(errno));
    return ok && ((reader.rows > 0 && reader.rows == traffic->dimension) ||
                  cp_error_set(error, "%s has %d rows of %d values; expected a square of bytes",
                               name, reader.rows, traffic->dimension));
}

bool cp_traffic_read(CpTraffic *traffic, CpError *error)
{
    *traffic = (CpTraffic){.spread = 1, .granule = NCCL_TESTS_GRANULE};
    double scale = 1, summary = 0;
    if (!cp_environment_number("NCCL_TESTS_ALLTOALLV_SPREAD", 1, &traffic->spread, error) ||
        !cp_environment_number("NCCL_TESTS_ALLTOALLV_MATRIX_SCALE", MOST_BYTES, &scale, error) ||
        !cp_environment_number("NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY", 1, &summary, error))
        return false;
    traffic->print_summary = summary > 0;
    const char *path = cp_environment_text("NCCL_TESTS_ALLTOALLV_MATRIX_FILE");
    if (!path)
        return true;
    FILE *file = fopen(path, "re");
    if (!file)
        return cp_error_set(error, "NCCL_TESTS_ALLTOALLV_MATRIX_FILE: cannot read %s: %s", path,
                            strerror(errno));
    bool ok = cp_traffic_read_matrix(traffic, file, path, scale, error);
    fclose(file);
    return ok;
}

int64_t cp_traffic_bytes(const CpTraffic *traffic, int from, int to, int ranks, int64_t even_bytes)
{
    int64_t bytes = even_bytes;
    if (traffic->matrix) {
        bytes = traffic->matrix[(int64_t)from * traffic->dimension + to];
    } else if (ranks > 1) {
        double by_distance = 2.0 * ((to - from + ranks) % ranks) * (double)even_bytes / (ranks - 1);
        bytes =
            (int64_t)((1 - traffic->spread) * (double)even_bytes + traffic->spread * by_distance);
    }
    return bytes - bytes % traffic->granule;
}

int64_t cp_traffic_total(const CpTraffic *traffic, int rank, bool sent, int ranks,
                         int64_t even_bytes)
{
    int64_t total = 0;
    for (int peer = 0; peer < ranks; peer++)
        total +=
            cp_traffic_bytes(traffic, sent ? rank : peer, sent ? peer : rank, ranks, even_bytes);
    return total;
}

int64_t cp_traffic_busiest(const CpTraffic *traffic, int ranks, int64_t even_bytes)
{
    int64_t most = 0;
    /* Without a matrix, every rank has the same totals. */
    for (int i = 0; i < (traffic->matrix ? 2 * ranks : 1); i++) {
        int64_t total = cp_traffic_total(traffic, i / 2, i % 2, ranks, even_bytes);
        most = total > most ? total : most;
    }
    return most;
}
