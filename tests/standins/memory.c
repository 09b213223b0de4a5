/* The stand-in's memory and copies. */
#include "config.h"
#include "tests/standins/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_BLOCKS = 4096, ALIGNMENT = 256, PINNED = -2, PAGEABLE = -1, POISON = 0xcd };

typedef struct {
    unsigned char *start;
    size_t bytes;
    int owner;              /* a GPU, or PINNED */
    unsigned char *mapping; /* NULL for registered memory; followed by a page that faults */
    size_t mapped_bytes;
} Block;

static Block blocks[MAX_BLOCKS];
static int block_count, open_depth;

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static Block *block_at(const void *address)
{
    for (int i = 0; i < block_count; i++)
        if ((uintptr_t)address - (uintptr_t)blocks[i].start < blocks[i].bytes)
            return &blocks[i];
    return NULL;
}

static bool holds(const Block *block, const void *start, size_t bytes)
{
    return bytes <= block->bytes - ((uintptr_t)start - (uintptr_t)block->start);
}

static int owner_of(const void *start, size_t bytes)
{
    const Block *block = block_at(start);
    if (block && !holds(block, start, bytes))
        cp_standin_misuse("%zu bytes at %p run past their allocation", bytes, start);
    return block ? block->owner : PAGEABLE;
}

int cp_standin_device_of(const void *start, size_t bytes)
{
    cp_standin_lock();
    const Block *block = block_at(start);
    int device = block && block->owner >= 0 && holds(block, start, bytes) ? block->owner : -1;
    cp_standin_unlock();
    return device;
}

void cp_standin_check_pointers(int device, const void *arguments, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(void *); i++) {
        const Block *block = block_at(((void *const *)arguments)[i]);
        if (block && block->owner >= 0 && !cp_standin_may_touch(device, block->owner))
            cp_standin_misuse("a kernel on GPU %d was given memory of GPU %d without peer access",
                              device, block->owner);
    }
}

static void protect_device_memory(int protection)
{
    for (int i = 0; i < block_count; i++)
        if (blocks[i].owner >= 0)
            mprotect(blocks[i].mapping, blocks[i].mapped_bytes, protection);
}

void cp_standin_open_memory(void)
{
    if (open_depth++ == 0)
        protect_device_memory(PROT_READ | PROT_WRITE);
}

void cp_standin_close_memory(void)
{
    if (--open_depth == 0)
        protect_device_memory(PROT_NONE);
}

static size_t free_bytes(void)
{
    size_t left = cp_standin_gpu_bytes();
    for (int i = 0; i < block_count; i++)
        if (blocks[i].owner == cp_standin_current_device())
            left -= blocks[i].bytes;
    return left;
}

/* The block ends as near the page that faults as its alignment allows. */
static cudaError_t allocate(void **address, size_t bytes, int owner)
{
    *address = NULL;
    if (bytes == 0)
        return cudaSuccess;
    if (block_count == MAX_BLOCKS || (owner >= 0 && bytes > free_bytes()))
        return cp_standin_fail(cudaErrorMemoryAllocation);
    Block block = {.bytes = bytes, .owner = owner, .mapped_bytes = round_up(bytes, page_bytes())};
    block.mapping = mmap(NULL, block.mapped_bytes + page_bytes(), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block.mapping == MAP_FAILED)
        return cp_standin_fail(cudaErrorMemoryAllocation);
    block.start = block.mapping + block.mapped_bytes - round_up(bytes, ALIGNMENT);
    mprotect(block.mapping, block.mapped_bytes, PROT_READ | PROT_WRITE);
    memset(block.mapping, POISON, block.mapped_bytes);
    if (owner >= 0 && open_depth == 0)
        mprotect(block.mapping, block.mapped_bytes, PROT_NONE);
    blocks[block_count++] = block;
    *address = block.start;
    return cudaSuccess;
}

static void unmap(const Block *block)
{
    mprotect(block->mapping, block->mapped_bytes, PROT_READ);
    for (size_t i = block->bytes; i < round_up(block->bytes, ALIGNMENT); i++)
        if (block->start[i] != POISON)
            cp_standin_misuse("something wrote past an allocation of %zu bytes", block->bytes);
    munmap(block->mapping, block->mapped_bytes + page_bytes());
}

static cudaError_t release(void *address, bool on_device, bool mapped, const char *function)
{
    if (!address)
        return cudaSuccess;
    cp_standin_finish_all();
    Block *block = block_at(address);
    if (!block || block->start != address || (block->owner >= 0) != on_device ||
        (block->mapping != NULL) != mapped)
        cp_standin_misuse("%s was given %p, which is not its to release", function, address);
    if (mapped)
        unmap(block);
    *block = blocks[--block_count];
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    CP_STANDIN_ENTER;
    return allocate(devPtr, size, cp_standin_current_device());
}

cudaError_t cudaFree(void *devPtr)
{
    CP_STANDIN_ENTER;
    return release(devPtr, true, true, __func__);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags)
{
    CP_STANDIN_ENTER;
    (void)flags;
    return allocate(pHost, size, PINNED);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return cudaHostAlloc(ptr, size, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void *ptr)
{
    CP_STANDIN_ENTER;
    return release(ptr, false, true, __func__);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    CP_STANDIN_ENTER;
    *free = free_bytes();
    *total = cp_standin_gpu_bytes();
    return cudaSuccess;
}

typedef struct {
    unsigned char *to;
    const void *from; /* NULL sets every byte to `value` */
    size_t bytes;
    int value;
} Transfer;

/* CP_STANDIN_CORRUPT=N: copies of N bytes between GPU buffers, or with pinned ones, lose their
 * last. */
static void transfer(const void *data)
{
    const Transfer *t = data;
    if (!t->from)
        memset(t->to, t->value, t->bytes);
    else
        memcpy(t->to, t->from,
               t->bytes - (t->bytes == (size_t)cp_standin_setting("CP_STANDIN_CORRUPT", -1)));
}

static cudaError_t copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                        cudaStream_t stream)
{
    if (bytes == 0)
        return cudaSuccess;
    int target = owner_of(to, bytes), source = owner_of(from, bytes);
    enum cudaMemcpyKind actual =
        source >= 0 ? (target >= 0 ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost)
                    : (target >= 0 ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost);
    if (kind != cudaMemcpyDefault && kind != actual)
        cp_standin_misuse("a copy of kind %d was given pointers of kind %d", kind, actual);
    if ((uintptr_t)to - (uintptr_t)from < bytes || (uintptr_t)from - (uintptr_t)to < bytes)
        cp_standin_misuse("a copy's source and destination overlap");
    bool pageable = target == PAGEABLE || source == PAGEABLE;
    if (pageable && cp_standin_is_capturing(stream))
        cp_standin_misuse("a copy of pageable memory was captured");

    Transfer queued = {.to = to, .from = from, .bytes = bytes};
    cudaError_t status = cp_standin_enqueue(stream, transfer, &queued, sizeof queued);
    /* As in CUDA, the host waits for the stream when the memory is pageable. */
    if (pageable)
        cp_standin_finish_stream(stream);
    return status;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    return copy(dst, src, count, kind, stream);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    CP_STANDIN_ENTER;
    cudaError_t status = copy(dst, src, count, kind, NULL);
    cp_standin_finish_stream(NULL);
    return status;
}

static cudaError_t set(void *start, int value, size_t bytes, cudaStream_t stream)
{
    if (bytes == 0)
        return cudaSuccess;
    if (owner_of(start, bytes) < 0)
        cp_standin_misuse("cudaMemset was given host memory");
    Transfer queued = {.to = start, .bytes = bytes, .value = value};
    return cp_standin_enqueue(stream, transfer, &queued, sizeof queued);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    return set(devPtr, value, count, stream);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    CP_STANDIN_ENTER;
    return set(devPtr, value, count, NULL);
}
