/* Lists what the .profile files on its command line say of GPUs, one record a line, for
 * scripts/gpu-check, whose machine need not have the commsperf command. */
#include "config.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/profile_format.h"

static void list_record(const CpRecordHead *head, const char *rest)
{
    const CpRecordSeries *series = (const void *)rest;
    const CpRecordGpuWork *work = (const void *)rest;
    if (head->type == CP_RECORD_FACT || head->type == CP_RECORD_NOTE)
        printf("%s %s\n", head->type == CP_RECORD_FACT ? "fact" : "note", rest);
    else if (head->type == CP_RECORD_START || head->type == CP_RECORD_END)
        printf("%s %" PRId64 "\n", head->type == CP_RECORD_START ? "start" : "end", head->time_ns);
    else if (head->type == CP_RECORD_SERIES && series->metric >= CP_METRIC_GPU_USE_PERCENT)
        printf("level %u\n", series->metric - CP_METRIC_GPU_USE_PERCENT);
    else if (head->type == CP_RECORD_GPU_NAME || head->type == CP_RECORD_GPU_DEVICE)
        printf("%s %s\n", head->type == CP_RECORD_GPU_NAME ? "name" : "device",
               rest + sizeof(CpRecordName));
    else if (head->type == CP_RECORD_GPU_WORK)
        printf("work %" PRId64 " %" PRId64 " %" PRId64 "\n", head->time_ns, work->end_ns,
               work->bytes);
}

int main(int argc, char **argv)
{
    static _Alignas(8) char rest[CP_PROFILE_MAX_RECORD_BYTES];
    for (int i = 1; i < argc; i++) {
        FILE *in = fopen(argv[i], "rb");
        if (!in || fseek(in, CP_PROFILE_MAGIC_BYTES, SEEK_SET) != 0)
            return 1;
        for (CpRecordHead head; fread(&head, sizeof head, 1, in) == 1;) {
            if (head.bytes - sizeof head >= sizeof rest ||
                fread(rest, head.bytes - sizeof head, 1, in) != 1)
                return 1;
            list_record(&head, rest);
        }
        fclose(in);
    }
    return 0;
}
