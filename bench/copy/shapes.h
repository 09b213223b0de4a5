/* The tensors that commsperf-multicopy moves: a shipped set, or a user's list of shapes. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

/* FSDP shards the first dimension, so the others matter only as their product. */
typedef struct {
    int64_t rows, row_elements;
} CpShape;

typedef struct {
    CpShape *items;
    size_t count;
} CpShapes;

enum { CP_SHAPES_MOST_TENSORS = 100000, CP_SHAPES_MOST_FILE_BYTES = 16 << 20 };
#define CP_SHAPES_MOST_ELEMENTS (1LL << 40)

/* `source` is a shipped set's name, a path, or "-" for stdin. The caller frees `items`, also after
 * a failure. */
bool cp_shapes_load(const char *source, CpShapes *shapes, CpError *error);

/* Takes a shape a line ("8192 1024", "8192x1024", "8192,1024") or shapes in brackets, as Python
 * prints them. `text` has a NUL after its `length` bytes; `origin` names it in errors. */
bool cp_shapes_parse(const char *text, size_t length, const char *origin, CpShapes *shapes,
                     CpError *error);
