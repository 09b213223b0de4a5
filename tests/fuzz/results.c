/* Every reader of results, through the one way in, and the writer after it. */
#include "config.h"
#include "tests/fuzz/fuzz.h"

#include "parsers/batch.h"
#include "results/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CpBatch) batch = cp_batch_read_bytes("fuzz", data, size);
    g_autoptr(CpWriter) writer = cp_writer_new(size % 2 ? CP_WRITE_CSV : CP_WRITE_JSON_LINES);
    CpSink sink = cp_writer_sink(writer);
    cp_batch_feed(batch, &sink, NULL);
    FILE *nowhere = fopen("/dev/null", "w");
    cp_writer_write(writer, nowhere);
    fclose(nowhere);
    return 0;
}
