/* The text of nccl-tests and rccl-tests. */
#pragma once

/* The parts of its output, in order. A part that comes again starts another run. */
typedef enum {
    CP_NCCL_NO_STAGE,
    CP_NCCL_VERSION,
    CP_NCCL_NAME,
    CP_NCCL_BANNER,
    CP_NCCL_DEVICES,
    CP_NCCL_HEADER,
} CpNcclStage;

/* The part that `line` opens. */
CpNcclStage cp_nccl_tests_stage(const char *line);
