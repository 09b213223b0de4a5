#include "config.h"
#include "parsers/formats.h"

extern const CpFormat cp_format_record_file, cp_format_json_lines, cp_format_csv, cp_format_log;
extern const CpFormat cp_format_nccl_json, cp_format_rccl_json, cp_format_nvbandwidth_json;
extern const CpFormat cp_format_nvcomms_csv, cp_format_recording;

static const CpFormat *const formats[] = {
    &cp_format_recording, &cp_format_record_file,      &cp_format_nccl_json,
    &cp_format_rccl_json, &cp_format_json_lines,       &cp_format_nvcomms_csv,
    &cp_format_csv,       &cp_format_nvbandwidth_json, NULL,
};

const char *const cp_format_names[] = {
    "tarball", "folder", "commsperf", "csv",         "jsonl",         "nccl-tests", "rccl-tests",
    "osu",     "imb",    "sqlite",    "nvbandwidth", "bandwidthtest", "trace",      NULL,
};

const CpFormat *cp_formats_find(const char *head, gsize length)
{
    for (const CpFormat *const *format = formats; *format; format++)
        if ((*format)->recognise(head, length))
            return *format;
    return &cp_format_log;
}
