/* The stand-in's streams, events and graphs. */
#include "config.h"
#include "tests/standins/internal.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"

enum { MAX_STREAMS = 1024, MAX_EVENTS = 1 << 16 };

typedef struct Work Work;
struct Work {
    Work *next;
    void (*run)(const void *data);
    bool eager; /* from cp_standin_submit */
    size_t data_bytes;
    _Alignas(16) unsigned char data[];
};

typedef struct {
    Work *first, *last;
} Queue;

struct CUgraph_st {
    Queue work;
    cudaStream_t origin;
};

struct CUgraphExec_st {
    Queue work;
};

struct CUstream_st {
    int device;
    bool alive, blocking;
    Queue work;
    uint64_t queued, done;
    cudaGraph_t capture;
    bool unjoined; /* it joined a capture, whose origin has not waited for its latest work */
};

struct CUevent_st {
    int device;
    bool alive, timed;
    cudaStream_t stream; /* of the latest record; NULL before the first */
    uint64_t position;
    cudaGraph_t capture;
    int64_t time_ns;
};

/* Never reused, so that a use after destruction shows. The first streams are the default ones. */
static struct CUstream_st streams[MAX_STREAMS];
static struct CUevent_st events[MAX_EVENTS];
static int stream_count = CP_STANDIN_MAX_GPUS, event_count;

static cudaStream_t resolve(cudaStream_t stream)
{
    if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread) {
        stream = &streams[cp_standin_current_device()];
        stream->device = cp_standin_current_device();
        stream->alive = true;
    }
    if (!stream->alive)
        cp_standin_misuse("a destroyed stream was used");
    return stream;
}

static void require_alive(cudaEvent_t event)
{
    if (!event || !event->alive)
        cp_standin_misuse("an event was used before its creation or after its destruction");
}

static void append(Queue *queue, void (*run)(const void *), const void *data, size_t bytes,
                   bool eager)
{
    Work *work = malloc(sizeof *work + bytes);
    if (!work)
        cp_standin_misuse("out of memory");
    *work = (Work){.run = run, .eager = eager, .data_bytes = bytes};
    memcpy(work->data, data, bytes);
    *(queue->first ? &queue->last->next : &queue->first) = work;
    queue->last = work;
}

static void discard(Queue *queue)
{
    for (Work *work; (work = queue->first); free(work))
        queue->first = work->next;
}

static void finish_until(cudaStream_t stream, uint64_t position)
{
    if (stream->done >= position)
        return;
    cp_standin_open_memory();
    while (stream->done < position && stream->work.first) {
        Work *work = stream->work.first;
        stream->work.first = work->next;
        stream->done++;
        if (work->eager)
            cp_standin_unlock();
        work->run(work->data);
        if (work->eager)
            cp_standin_lock();
        free(work);
    }
    cp_standin_close_memory();
}

void cp_standin_finish_stream(cudaStream_t stream)
{
    stream = resolve(stream);
    if (stream->capture)
        cp_standin_misuse("the host waited for a capturing stream");
    finish_until(stream, stream->queued);
}

void cp_standin_finish_all(void)
{
    for (int i = 0; i < stream_count; i++)
        finish_until(&streams[i], streams[i].queued);
}

/* The default stream and the blocking streams of its GPU wait for each other. */
static void order_with_default_stream(cudaStream_t stream)
{
    cudaStream_t fallback = &streams[stream->device];
    if (stream->blocking)
        finish_until(fallback, fallback->queued);
    for (int i = CP_STANDIN_MAX_GPUS; stream == fallback && i < stream_count; i++)
        if (streams[i].blocking && streams[i].device == stream->device)
            finish_until(&streams[i], streams[i].queued);
}

static void add(cudaStream_t stream, void (*run)(const void *), const void *data, size_t bytes,
                bool eager)
{
    if (stream->capture) {
        append(&stream->capture->work, run, data, bytes, eager);
        stream->unjoined = true;
        return;
    }
    order_with_default_stream(stream);
    append(&stream->work, run, data, bytes, eager);
    stream->queued++;
    if (eager)
        finish_until(stream, stream->queued);
}

cudaError_t cp_standin_enqueue(cudaStream_t stream, void (*work)(const void *data),
                               const void *data, size_t data_bytes)
{
    add(resolve(stream), work, data, data_bytes, false);
    return cudaSuccess;
}

cudaError_t cp_standin_submit(cudaStream_t stream, void (*work)(const void *data), const void *data,
                              size_t data_bytes)
{
    CP_STANDIN_ENTER;
    add(resolve(stream), work, data, data_bytes, true);
    return cudaSuccess;
}

bool cp_standin_is_capturing(cudaStream_t stream)
{
    return resolve(stream)->capture != NULL;
}

int cp_standin_device_of_stream(cudaStream_t stream)
{
    return resolve(stream)->device;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    CP_STANDIN_ENTER;
    if (stream_count == MAX_STREAMS)
        return cp_standin_fail(cudaErrorMemoryAllocation);
    *pStream = &streams[stream_count++];
    **pStream = (struct CUstream_st){.device = cp_standin_current_device(),
                                     .alive = true,
                                     .blocking = !(flags & cudaStreamNonBlocking)};
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    if (!stream)
        cp_standin_misuse("the default stream was destroyed");
    cp_standin_finish_stream(stream);
    stream->alive = false;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    cp_standin_finish_stream(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    if (cp_standin_setting("CP_STANDIN_HANG", 0))
        return cudaErrorNotReady;
    bool was_busy = resolve(stream)->done < resolve(stream)->queued;
    cp_standin_finish_stream(stream);
    return was_busy ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    CP_STANDIN_ENTER;
    for (int i = 0; i < stream_count; i++)
        if (streams[i].alive && streams[i].device == cp_standin_current_device())
            cp_standin_finish_stream(&streams[i]);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
    CP_STANDIN_ENTER;
    if (event_count == MAX_EVENTS)
        return cp_standin_fail(cudaErrorMemoryAllocation);
    *event = &events[event_count++];
    **event = (struct CUevent_st){.device = cp_standin_current_device(),
                                  .alive = true,
                                  .timed = !(flags & cudaEventDisableTiming)};
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    CP_STANDIN_ENTER;
    require_alive(event);
    event->alive = false;
    return cudaSuccess;
}

static void stamp(const void *data)
{
    (*(const cudaEvent_t *)data)->time_ns = cp_clock_now_ns();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    require_alive(event);
    stream = resolve(stream);
    if (event->device != stream->device)
        cp_standin_misuse("an event of GPU %d was recorded on a stream of GPU %d", event->device,
                          stream->device);
    if (!stream->capture)
        add(stream, stamp, &event, sizeof event, false);
    event->stream = stream;
    event->position = stream->queued;
    event->capture = stream->capture;
    return cudaSuccess;
}

static void wait_for(const void *data)
{
    const struct CUevent_st *event = data;
    finish_until(event->stream, event->position);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
    CP_STANDIN_ENTER;
    (void)flags;
    require_alive(event);
    stream = resolve(stream);
    if (!event->stream)
        cp_standin_misuse("a stream waited for an event that was never recorded");
    if (event->capture) {
        stream->capture = event->capture;
        event->stream->unjoined &= stream != event->capture->origin;
    } else if (stream->capture) {
        return cp_standin_fail(cudaErrorStreamCaptureIsolation);
    } else {
        add(stream, wait_for, event, sizeof *event, false);
    }
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    CP_STANDIN_ENTER;
    require_alive(event);
    if (event->capture)
        return cp_standin_fail(cudaErrorCapturedEvent);
    if (event->stream)
        wait_for(event);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    CP_STANDIN_ENTER;
    const cudaEvent_t both[] = {start, end};
    for (int i = 0; i < 2; i++) {
        require_alive(both[i]);
        if (!both[i]->stream || !both[i]->timed || both[i]->capture || start->device != end->device)
            return cp_standin_fail(cudaErrorInvalidResourceHandle);
        if (both[i]->stream->done < both[i]->position)
            return cudaErrorNotReady;
    }
    *ms = (float)(end->time_ns - start->time_ns) / 1e6f;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    CP_STANDIN_ENTER;
    (void)mode;
    if (!stream || resolve(stream)->capture)
        return cp_standin_fail(cudaErrorStreamCaptureUnsupported);
    stream->capture = calloc(1, sizeof *stream->capture);
    if (!stream->capture)
        return cp_standin_fail(cudaErrorMemoryAllocation);
    stream->capture->origin = stream;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    CP_STANDIN_ENTER;
    *pCaptureStatus =
        resolve(stream)->capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    CP_STANDIN_ENTER;
    cudaGraph_t graph = resolve(stream)->capture;
    if (!graph || graph->origin != stream)
        return cp_standin_fail(cudaErrorIllegalState);
    for (int i = 0; i < stream_count; i++) {
        if (streams[i].capture != graph)
            continue;
        if (&streams[i] != stream && streams[i].unjoined)
            cp_standin_misuse("a capture ended before all its streams had joined the first");
        streams[i].capture = NULL;
    }
    *pGraph = graph;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    CP_STANDIN_ENTER;
    (void)flags;
    if (!(*pGraphExec = calloc(1, sizeof **pGraphExec)))
        return cp_standin_fail(cudaErrorMemoryAllocation);
    for (const Work *work = graph->work.first; work; work = work->next)
        append(&(*pGraphExec)->work, work->run, work->data, work->data_bytes, work->eager);
    return cudaSuccess;
}

#if CUDART_VERSION >= 12000
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(pGraphExec, graph, flags);
}
#endif

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    for (const Work *work = graphExec->work.first; work; work = work->next)
        add(resolve(stream), work->run, work->data, work->data_bytes, work->eager);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    CP_STANDIN_ENTER;
    discard(&graph->work);
    free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    CP_STANDIN_ENTER;
    discard(&graphExec->work);
    free(graphExec);
    return cudaSuccess;
}
