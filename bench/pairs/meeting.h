/* What two ranks measure when they meet: latency and bandwidth, each way in turn. */
#pragma once
#include "bench/ranks/comm.h"
#include "bench/sampler.h"

enum {
    CP_MEETING_WINDOW = 4, /* messages in flight */
    CP_MEETING_POINTS = 4, /* each has the sampling's budget */
};

typedef struct {
    CpComm *comm;
    const CpSampling *sampling;
    int64_t message_bytes;
    char *send, *receive; /* one message, and a window of them */
} CpMeeting;

/* The figures of what this rank sent. Their texts are empty, so they can travel as bytes. */
typedef struct {
    CpMeasurement latency, bandwidth;
} CpMeetingRows;

/* Allocates and fills the buffers of a meeting whose other members are set. */
bool cp_meeting_prepare(CpMeeting *meeting, CpError *error);
void cp_meeting_release(CpMeeting *meeting);

/* `partner`, a rank of the communicator, makes the same call. */
bool cp_meeting_hold(const CpMeeting *meeting, int partner, CpMeetingRows *rows, CpError *error);
