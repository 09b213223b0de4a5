/* Where FSDP's tensors and buffer lie, and the tiles that copy the one to the other. */
#pragma once
#include "bench/copy/shapes.h"
#include "bench/copy/sharded.h"
#include "bench/copy/tile.h"

typedef enum {
    CP_COPY_OUT, /* from an all-gather's output to the parameters, padding included */
    CP_COPY_IN,  /* from the gradients to a reduce-scatter's input, padded with zeros */
} CpFsdpDirection;

/* The tensors lie in one allocation, each on a 256-byte boundary plus `misalignment` elements. */
typedef struct {
    CpShapes shapes;
    int64_t ranks, element_bytes, misalignment;
    CpFsdpDirection direction;
    CpCast cast; /* for a copy-in */
} CpFsdpCopy;

typedef struct {
    int64_t from_bytes, to_bytes; /* to allocate */
    int64_t read_bytes, written_bytes;
} CpFsdpSizes;

CpFsdpSizes cp_plan_sizes(const CpFsdpCopy *copy);

/* No plan with tiles of `tile_bytes` has more. */
int64_t cp_plan_most_tiles(const CpFsdpCopy *copy, int64_t tile_bytes);

typedef struct {
    CpCast cast;
    size_t tensor_count;
    CpShardedCopy *tensors; /* those that have elements */
    int64_t *first_tile;    /* of each, and then the count of tiles */
    CpTile *tiles;
} CpPlan;

/* `tile_bytes` is a multiple of 128. False if memory runs out. Free the plan either way. */
bool cp_plan_make(const CpFsdpCopy *copy, unsigned char *to, const unsigned char *from,
                  int64_t tile_bytes, CpPlan *plan);
void cp_plan_free(CpPlan *plan);
