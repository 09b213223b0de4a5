#include "config.h"
#include "bench/copy/streaming.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { LINE_BYTES = 64, TURN_BYTES = 128, LONG_BYTES = 64 << 10 };

#if defined __x86_64__
#include <immintrin.h>

/* A long copy takes its two halves in turn: one core fetches more from two streams than from one.
 */
#define DEFINE_LINE_COPY(name, instructions, Vector, load, store)                                  \
    __attribute__((target(instructions))) static void name(char *to, const char *from,             \
                                                           size_t bytes)                           \
    {                                                                                              \
        size_t half = bytes < LONG_BYTES ? 0 : bytes / 2 / TURN_BYTES * TURN_BYTES;                \
        for (size_t turn = 0; turn < half; turn += TURN_BYTES)                                     \
            for (size_t side = 0; side < 2; side++)                                                \
                for (size_t i = 0; i < TURN_BYTES; i += sizeof(Vector))                            \
                    store((void *)(to + side * half + turn + i),                                   \
                          load((const void *)(from + side * half + turn + i)));                    \
        for (size_t i = 2 * half; i < bytes; i += sizeof(Vector))                                  \
            store((void *)(to + i), load((const void *)(from + i)));                               \
    }
DEFINE_LINE_COPY(copy_avx512, "avx512f", __m512i, _mm512_loadu_si512, _mm512_stream_si512)
DEFINE_LINE_COPY(copy_avx, "avx", __m256i, _mm256_loadu_si256, _mm256_stream_si256)
DEFINE_LINE_COPY(copy_sse2, "sse2", __m128i, _mm_loadu_si128, _mm_stream_si128)

static void copy_lines(char *to, const char *from, size_t bytes)
{
    if (__builtin_cpu_supports("avx512f"))
        copy_avx512(to, from, bytes);
    else if (__builtin_cpu_supports("avx"))
        copy_avx(to, from, bytes);
    else
        copy_sse2(to, from, bytes);
}

#elif defined __aarch64__

static void copy_lines(char *to, const char *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += 32)
        __asm__ volatile("ldp q0, q1, [%1]\n\tstnp q0, q1, [%0]"
                         :
                         : "r"(to + i), "r"(from + i)
                         : "v0", "v1", "memory");
}

#else
#define copy_lines memcpy
#endif

void cp_streaming_copy(void *to, const void *from, size_t bytes)
{
    size_t head = -(uintptr_t)to % LINE_BYTES;
    if (bytes < head + LINE_BYTES) {
        memcpy(to, from, bytes);
        return;
    }
    size_t tail = (bytes - head) % LINE_BYTES, tail_start = bytes - tail;
    if (head > 0)
        memcpy(to, from, head);
    copy_lines((char *)to + head, (const char *)from + head, tail_start - head);
    if (tail > 0)
        memcpy((char *)to + tail_start, (const char *)from + tail_start, tail);
}

void cp_streaming_finish(void)
{
#if defined __x86_64__
    _mm_sfence();
#else
    atomic_thread_fence(memory_order_release);
#endif
}
