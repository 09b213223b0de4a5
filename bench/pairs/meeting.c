#include "config.h"
#include "bench/pairs/meeting.h"

#include <stdlib.h>

#include "bench/ranks/over_mpi.h"
#include "bench/ranks/session.h"
#include "core/clock.h"

enum { PING_BYTES = 8, TAG_AGREE = 2 };

/* The sampler's points. The lower rank sends in the even ones. */
enum { LATENCY = 0, BANDWIDTH = 2 };

typedef struct {
    const CpMeeting *meeting;
    int partner;
} Pair;

static CpPattern pattern_of(int rank)
{
    return (CpPattern){
        .dtype = CP_UINT8, .element_bytes = 1, .reduction = CP_NO_REDUCTION, .rank = rank};
}

bool cp_meeting_prepare(CpMeeting *meeting, CpError *error)
{
    CpComm *comm = meeting->comm;
    CpDevice *device = comm->device;
    CpPattern pattern = pattern_of(comm->rank);
    int64_t bytes = meeting->message_bytes;
    return cp_comm_allocate(comm, bytes, &meeting->send, error) &&
           cp_comm_allocate(comm, CP_MEETING_WINDOW * bytes, &meeting->receive, error) &&
           device->ops->fill(device, meeting->send, bytes, &pattern, error) &&
           device->ops->set(device, meeting->receive, 0, CP_MEETING_WINDOW * bytes, error) &&
           device->ops->wait(device, error);
}

void cp_meeting_release(CpMeeting *meeting)
{
    cp_comm_release(meeting->comm, meeting->send);
    cp_comm_release(meeting->comm, meeting->receive);
}

static bool sends_in(const Pair *pair, size_t point)
{
    return (pair->meeting->comm->rank < pair->partner) == (point % 2 == 0);
}

static bool ping(const Pair *pair, bool sending, CpError *error)
{
    CpComm *comm = pair->meeting->comm;
    return sending ? cp_comm_send(comm, comm->device->scratch, PING_BYTES, pair->partner, error)
                   : cp_comm_receive(comm, comm->device->scratch, PING_BYTES, pair->partner, error);
}

static bool play_ping_pong(const Pair *pair, bool sending, int64_t round_trips, CpError *error)
{
    for (int64_t i = 0; i < round_trips; i++)
        if (!ping(pair, sending, error) || !ping(pair, !sending, error))
            return false;
    return true;
}

/* Ends with the receiver's acknowledgement, since a send may return with the data still queued. */
static bool stream(const Pair *pair, bool sending, int64_t messages, CpError *error)
{
    const CpMeeting *meeting = pair->meeting;
    CpComm *comm = meeting->comm;
    int64_t bytes = meeting->message_bytes;
    bool ok = true;
    for (int64_t done = 0; ok && done < messages;) {
        ok = cp_comm_group_start(comm, error);
        for (int slot = 0; ok && slot < CP_MEETING_WINDOW && done < messages; slot++, done++)
            ok = sending ? cp_comm_send(comm, meeting->send, bytes, pair->partner, error)
                         : cp_comm_receive(comm, meeting->receive + slot * bytes, bytes,
                                           pair->partner, error);
        ok = ok && cp_comm_group_end(comm, error);
    }
    return ok && ping(pair, !sending, error);
}

static bool run(void *context, size_t point, int64_t iterations, bool warming, int64_t *elapsed_ns,
                CpError *error)
{
    (void)warming;
    const Pair *pair = context;
    CpComm *comm = pair->meeting->comm;
    bool sending = sends_in(pair, point);
    /* The clock starts once the receiver has said that it is there. */
    if (!ping(pair, !sending, error) || !cp_comm_wait(comm, error))
        return false;
    int64_t start_ns = cp_clock_now_ns();
    bool ok = (point < BANDWIDTH ? play_ping_pong : stream)(pair, sending, iterations, error) &&
              cp_comm_wait(comm, error);
    *elapsed_ns = sending ? cp_clock_now_ns() - start_ns : 0;
    return ok;
}

static bool trade(const Pair *pair, int64_t *values, size_t count, CpError *error)
{
    return cp_mpi_succeeded(PMPI_Sendrecv_replace(values, (int)count, MPI_INT64_T, pair->partner,
                                                  TAG_AGREE, pair->partner, TAG_AGREE,
                                                  pair->meeting->comm->mpi, MPI_STATUS_IGNORE),
                            "MPI_Sendrecv", error);
}

/* The larger of the two, which for a timed value is the sender's. */
static bool agree(void *context, int64_t *values_ns, size_t count, CpError *error)
{
    int64_t *theirs = cp_session_allocate(count, sizeof *theirs);
    for (size_t i = 0; i < count; i++)
        theirs[i] = values_ns[i];
    bool ok = trade(context, theirs, count, error);
    for (size_t i = 0; i < count; i++)
        values_ns[i] = theirs[i] > values_ns[i] ? theirs[i] : values_ns[i];
    free(theirs);
    return ok;
}

/* The wrong bytes in the last message that the partner got in its first slot. */
static bool count_wrong(const Pair *pair, int64_t *wrong, CpError *error)
{
    const CpMeeting *meeting = pair->meeting;
    CpDevice *device = meeting->comm->device;
    CpPattern pattern = pattern_of(pair->partner);
    *wrong = 0;
    return device->ops->compare(device, meeting->receive, meeting->message_bytes, &pattern, wrong,
                                error) &&
           device->ops->set(device, meeting->receive, 0, meeting->message_bytes, error) &&
           device->ops->wait(device, error) && trade(pair, wrong, 1, error);
}

static bool describe(const Pair *pair, CpSamples *all, size_t kind, CpMeasurement *row)
{
    CpSamples *samples = &all[sends_in(pair, kind) ? kind : kind + 1];
    for (size_t i = 0; kind == LATENCY && i < samples->count; i++)
        samples->agreed_us[i] /= 2;
    *row = cp_measurement_empty();
    row->size_bytes = kind == LATENCY ? PING_BYTES : pair->meeting->message_bytes;
    bool ok = cp_samples_describe(samples->agreed_us, samples->count, pair->meeting->sampling, row);
    row->algbw_gb_s = row->busbw_gb_s = (double)row->size_bytes / row->time_us / 1e3;
    return ok;
}

bool cp_meeting_hold(const CpMeeting *meeting, int partner, CpMeetingRows *rows, CpError *error)
{
    Pair pair = {meeting, partner};
    CpSamplerOps ops = {.run = run, .agree = agree, .context = &pair};
    CpSamples *samples = cp_sampler_run(meeting->sampling, &ops, CP_MEETING_POINTS, error);
    if (!samples)
        return false;
    bool described = describe(&pair, samples, LATENCY, &rows->latency) &&
                     describe(&pair, samples, BANDWIDTH, &rows->bandwidth);
    cp_samples_free(samples, CP_MEETING_POINTS);
    return described ? count_wrong(&pair, &rows->bandwidth.wrong, error)
                     : cp_error_set(error, "out of memory for samples");
}
