#include "config.h"
#include "bench/copy/region.h"

#include <sys/mman.h>

#include "bench/copy/vectorise.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* In huge pages where the kernel gives them: otherwise large sizes measure the page tables. */
static bool allocate_on_host(CpRegion *region, CpError *error)
{
    (void)error;
    size_t bytes = (size_t)region->bytes + HUGE_PAGE_BYTES;
    unsigned char *mapping =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return true;
    size_t before = -(uintptr_t)mapping % HUGE_PAGE_BYTES;
    if (before > 0)
        munmap(mapping, before);
    region->start = mapping + before;
    region->mapped_bytes = bytes - before;
    madvise(region->start, region->mapped_bytes, MADV_HUGEPAGE);
    return true;
}

static void release_on_host(CpRegion *region)
{
    munmap(region->start, region->mapped_bytes);
}

static CpPattern pattern_of(const CpRegion *region, int64_t offset, int64_t bytes,
                            int64_t true_bytes)
{
    int64_t end = offset + cp_region_round_up(bytes) + CP_REGION_ALIGNMENT;
    return (CpPattern){.buffer = (uint64_t *)region->start,
                       .first_word = offset / 8,
                       .words = ((end < region->bytes ? end : region->bytes) - offset) / 8,
                       .true_bytes = true_bytes};
}

/* Writes whole blocks of `words` from `first`, and returns how many words that was. */
CP_VECTORISED static int64_t write_blocks(uint64_t *buffer, int64_t first, int64_t words,
                                          uint64_t flip)
{
    words -= words % CP_VECTORISED_BLOCK;
    for (int64_t block = first; block < first + words; block += CP_VECTORISED_BLOCK)
        for (int64_t i = 0; i < CP_VECTORISED_BLOCK; i++)
            buffer[block + i] = cp_pattern_true_word(block + i) ^ flip;
    return words;
}

/* How many of `words` from `first` come before the first block that is not all true. */
CP_VECTORISED static int64_t skip_true_blocks(const uint64_t *buffer, int64_t first, int64_t words)
{
    int64_t done = 0;
    for (; done + CP_VECTORISED_BLOCK <= words; done += CP_VECTORISED_BLOCK) {
        uint64_t flipped = 0;
        for (int64_t i = 0; i < CP_VECTORISED_BLOCK; i++)
            flipped |= buffer[first + done + i] ^ cp_pattern_true_word(first + done + i);
        if (flipped)
            break;
    }
    return done;
}

bool cp_region_write_on_host(const CpRegion *region, CpPattern pattern, CpError *error)
{
    (void)region, (void)error;
    int64_t done =
        pattern.true_bytes == 0
            ? write_blocks(pattern.buffer, pattern.first_word, pattern.words, ~0ULL)
            : write_blocks(pattern.buffer, pattern.first_word, pattern.true_bytes / 8, 0);
    cp_pattern_write(pattern, done, 1);
    return true;
}

bool cp_region_count_wrong_on_host(const CpRegion *region, CpPattern pattern, int64_t *wrong,
                                   CpError *error)
{
    (void)region, (void)error;
    int64_t done = skip_true_blocks(pattern.buffer, pattern.first_word, pattern.true_bytes / 8);
    *wrong = (int64_t)cp_pattern_wrong_bytes(pattern, done, 1);
    return true;
}

const CpMemoryKind cp_host_memory = {
    .name = "host memory",
    .allocate = allocate_on_host,
    .release = release_on_host,
    .write_pattern = cp_region_write_on_host,
    .count_wrong = cp_region_count_wrong_on_host,
};

bool cp_region_allocate(CpRegion *region, int64_t bytes, CpError *error)
{
    region->start = NULL;
    region->bytes = cp_region_round_up(bytes);
    return region->kind->allocate(region, error);
}

void cp_region_release(CpRegion *region)
{
    if (region->start)
        region->kind->release(region);
    region->start = NULL;
}

bool cp_region_fill(const CpRegion *region, CpError *error)
{
    return region->kind->write_pattern(region, pattern_of(region, 0, region->bytes, region->bytes),
                                       error);
}

bool cp_region_spoil(const CpRegion *region, int64_t offset, int64_t bytes, CpError *error)
{
    return region->kind->write_pattern(region, pattern_of(region, offset, bytes, 0), error);
}

bool cp_region_check(const CpRegion *region, int64_t offset, int64_t bytes, int64_t *wrong,
                     CpError *error)
{
    int64_t found = 0;
    if (!region->kind->count_wrong(region, pattern_of(region, offset, bytes, bytes), &found, error))
        return false;
    *wrong += found;
    return true;
}
