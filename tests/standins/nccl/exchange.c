/* Moves a group's blocks through the pipes between ranks. */
#include "config.h"
#include "tests/standins/nccl/internal.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Goes before each block, so that calls that do not match show. */
typedef struct {
    char function[24];
    size_t bytes;
} Label;

typedef struct {
    CpNcclPipe *pipe;
    bool sending;
    unsigned char *bytes;
    size_t left;
    Label label, expected;
} Transfer;

typedef struct {
    Transfer *all;
    size_t count;
} Transfers;

static void add_block(Transfers *transfers, const CpNcclCall *call, bool sending, int peer,
                      char *block)
{
    ncclComm_t comm = call->comm;
    int pipe = sending ? comm->rank * comm->ranks + peer : peer * comm->ranks + comm->rank;
    Transfer *pair = &transfers->all[transfers->count];
    transfers->count += 2;
    Label label = {.bytes = call->count * cp_nccl_type_bytes(call->type)};
    strncpy(label.function, call->point_to_point ? "ncclSend" : call->function,
            sizeof label.function - 1);
    pair[0] = (Transfer){&comm->meeting->pipes[pipe],
                         sending,
                         (unsigned char *)&pair[0].label,
                         sizeof label,
                         label,
                         label};
    pair[1] = (Transfer){pair[0].pipe, sending, (unsigned char *)block, .left = label.bytes};
}

static bool advance(Transfer *transfer)
{
    CpNcclPipe *pipe = transfer->pipe;
    uint64_t own = transfer->sending ? pipe->written : pipe->read;
    size_t ready =
        transfer->sending ? CP_NCCL_PIPE_BYTES - (own - pipe->read) : pipe->written - own;
    size_t at = own % CP_NCCL_PIPE_BYTES, bytes = ready < transfer->left ? ready : transfer->left;
    bytes = bytes < CP_NCCL_PIPE_BYTES - at ? bytes : CP_NCCL_PIPE_BYTES - at;
    memcpy(transfer->sending ? pipe->bytes + at : transfer->bytes,
           transfer->sending ? transfer->bytes : pipe->bytes + at, bytes);
    *(transfer->sending ? &pipe->written : &pipe->read) += bytes;
    transfer->bytes += bytes;
    transfer->left -= bytes;
    const Label *got = &transfer->label, *expected = &transfer->expected;
    if (!transfer->left &&
        (got->bytes != expected->bytes || strcmp(got->function, expected->function) != 0))
        cp_standin_misuse("%s of %zu bytes met %s of %zu bytes", expected->function,
                          expected->bytes, got->function, got->bytes);
    return bytes > 0;
}

static bool is_first_in_its_pipe(const Transfer *first, const Transfer *transfer)
{
    for (const Transfer *earlier = first; earlier < transfer; earlier++)
        if (earlier->left && earlier->pipe == transfer->pipe &&
            earlier->sending == transfer->sending)
            return false;
    return true;
}

static void complete(const Transfers *transfers)
{
    Transfer *first = transfers->all, *end = first + transfers->count;
    while (first < end) {
        bool moved = false;
        for (Transfer *transfer = first; transfer < end; transfer++)
            if (transfer->left && is_first_in_its_pipe(first, transfer))
                moved |= advance(transfer);
        while (first < end && !first->left)
            first++;
        if (!moved)
            sched_yield();
    }
}

static size_t blocks_in(const CpNcclCall *call, CpNcclReach reach)
{
    return reach == CP_TO_ALL ? (size_t)call->comm->ranks : reach == CP_TO_ONE;
}

/* Gives room for what arrives, followed by a copy of what is sent. */
static char *start(Transfers *transfers, const CpNcclCall *call)
{
    size_t bytes = call->count * cp_nccl_type_bytes(call->type), ranks = (size_t)call->comm->ranks;
    size_t targets = blocks_in(call, call->to), sources = blocks_in(call, call->from);
    size_t sent = call->own_block_for_each ? targets : targets > 0;
    char *staging = cp_nccl_allocate((sources + sent) * bytes), *input = staging + sources * bytes;
    if (sent * bytes > 0)
        memcpy(input, call->send, sent * bytes);
    if (call->multiplies)
        cp_nccl_multiply(call->type, input, sent * call->count, call->factor);
    for (size_t i = 0; i < targets; i++)
        add_block(transfers, call, true, targets == ranks ? (int)i : call->peer,
                  input + (call->own_block_for_each ? i * bytes : 0));
    for (size_t i = 0; i < sources; i++)
        add_block(transfers, call, false, sources == ranks ? (int)i : call->peer,
                  staging + i * bytes);
    return staging;
}

static void finish(const CpNcclCall *call, const char *arrived)
{
    size_t width = cp_nccl_type_bytes(call->type), blocks = blocks_in(call, call->from);
    size_t bytes = call->count * width * (call->reduces ? blocks > 0 : blocks);
    if (bytes == 0)
        return;
    if (call->reduces)
        cp_nccl_reduce(call, arrived);
    else
        memcpy(call->receive, arrived, bytes);
    const char *corrupt = getenv("CP_STANDIN_NCCL_CORRUPT");
    if (corrupt && strtol(corrupt, NULL, 10) == call->comm->rank && !call->point_to_point)
        call->receive[bytes - width] ^= 1;
}

void cp_nccl_exchange(const CpNcclCall *calls, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += 2 * (blocks_in(&calls[i], calls[i].to) + blocks_in(&calls[i], calls[i].from));
    Transfers transfers = {cp_nccl_allocate(most * sizeof(Transfer)), 0};
    char **staging = cp_nccl_allocate(count * sizeof *staging);
    for (size_t i = 0; i < count; i++)
        staging[i] = start(&transfers, &calls[i]);
    complete(&transfers);
    for (size_t i = 0; i < count; i++) {
        finish(&calls[i], staging[i]);
        free(staging[i]);
    }
    free(staging);
    free(transfers.all);
}
