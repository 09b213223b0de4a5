/* commsperf-multicopy: its flags. */
#include "config.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bench/copy/fsdp.h"
#include "bench/cuda/presence.h"
#include "core/dtype.h"
#include "core/suggest.h"

typedef struct {
    CpFsdpCopy copy;
    CpDtype dtype, cast_to;
    unsigned directions, methods; /* 0 is all */
} Request;

static bool measure(CpCopyRun *run, const void *untyped, CpError *error)
{
    const Request *request = untyped;
    cp_output_fact(run->output, "info.world_size", "%" PRId64, request->copy.ranks);
    cp_copy_print(run, "# %zu tensors of %s, sharded over %" PRId64 " ranks%s%s",
                  request->copy.shapes.count, cp_dtype_name(request->dtype), request->copy.ranks,
                  request->copy.cast ? "; copy-in casts to " : "",
                  request->copy.cast ? cp_dtype_name(request->cast_to) : "");
    for (int direction = CP_COPY_OUT; direction <= CP_COPY_IN; direction++) {
        if (request->directions && !(request->directions & 1U << direction))
            continue;
        CpFsdpCopy copy = request->copy;
        copy.direction = direction;
        copy.cast = direction == CP_COPY_IN ? copy.cast : CP_CAST_NONE;
        CpMeasurement labels = cp_measurement_empty();
        labels.host = cp_this_host();
        labels.device = run->device;
        labels.direction = cp_fsdp_direction_names[direction];
        labels.dtype = cp_dtype_name(request->dtype);
        labels.op = copy.cast == CP_CAST_WIDEN    ? "to-float"
                    : copy.cast == CP_CAST_NARROW ? "to-bfloat16"
                                                  : NULL;
        labels.count = (int64_t)copy.shapes.count;
        if (!cp_fsdp_measure(run, &copy, request->methods ? request->methods : ~0U, &labels, error))
            return false;
    }
    return true;
}

static bool find_dtype(const char *flag, const char *name, CpDtype *dtype, CpError *error)
{
    if ((*dtype = cp_dtype_find(name)) != CP_DTYPE_UNKNOWN)
        return true;
    CpSuggestion suggestion = {.typed = name};
    for (int known = 0; known < CP_DTYPE_COUNT; known++)
        cp_suggest_offer(&suggestion, cp_dtype_name(known));
    return cp_error_set(error, "--%s: unknown type '%s'; did you mean '%s'?", flag, name,
                        suggestion.nearest);
}

static bool settle_types(Request *request, const char *dtype, const char *cast_to, CpError *error)
{
    if (!find_dtype("dtype", dtype, &request->dtype, error) ||
        !find_dtype("cast-to", cast_to ? cast_to : dtype, &request->cast_to, error))
        return false;
    request->copy.element_bytes = cp_dtype_bytes(request->dtype);
    if (request->dtype == request->cast_to)
        return true;
    if (request->directions == 1U << CP_COPY_OUT)
        return cp_error_set(error, "--cast-to: only copy-in casts");
    if (request->dtype == CP_BFLOAT16 && request->cast_to == CP_FLOAT)
        request->copy.cast = CP_CAST_WIDEN;
    else if (request->dtype == CP_FLOAT && request->cast_to == CP_BFLOAT16)
        request->copy.cast = CP_CAST_NARROW;
    else
        return cp_error_set(error, "--cast-to: the casts are bf16 to fp32, and fp32 to bf16");
    return true;
}

static const char details[] =
    "copy-out splits an all-gather's output into the parameters. copy-in pads the gradients,\n"
    "casts them if asked, and packs them for a reduce-scatter. Nothing is communicated.\n"
    "per-tensor makes one copy for each tensor, fused one for all, and plain is a contiguous\n"
    "copy to compare with. Times are for one iteration: on the device, and on the CPU.\n"
    "\n"
    "Shipped shapes: llama2-70b (one layer), llama2-70b-root (the embedding, norm and head)\n"
    "and small-150. A file has one shape a line, such as 8192x1024, or what Python prints\n"
    "for [p.shape for p in layer.parameters()].\n"
    "\n"
    "Examples:\n"
    "  commsperf-multicopy --shapes small-150\n"
    "  commsperf-multicopy --shapes shapes.txt --world-size 128 --cast-to fp32\n"
    "\n"
    "Exit status: 0 if all is well, 1 for wrong data or a failure, 2 for bad usage or shapes.";

int main(int argc, char **argv)
{
    CpCopyOptions options = cp_copy_options_defaults();
    Request request = {.copy = {.ranks = 8}};
    const char *shapes = "llama2-70b", *dtype = "bf16", *cast_to = NULL;
    const char *directions = NULL, *methods = NULL;
    bool only_print = false;
    const CpFlag flags[] = {
        {"shapes", 0, "NAME|FILE", "the tensors (default: llama2-70b); - is stdin",
         .text = &shapes},
        {"world-size", 'W', "N", "the ranks that the tensors are sharded over (default: 8)",
         .integer = &request.copy.ranks, .min = 1, .max = 1 << 16},
        {"dtype", 'd', "TYPE", "the tensors' type (default: bf16)", .text = &dtype},
        {"cast-to", 0, "TYPE", "what copy-in casts to: fp32 from bf16, or bf16 from fp32",
         .text = &cast_to},
        {"direction", 0, "LIST", "of copy-out and copy-in (default: both)", .text = &directions},
        {"method", 0, "LIST", "of per-tensor, fused and plain (default: all)", .text = &methods},
        {"misalign", 0, "N", "start each tensor N elements past a 256-byte boundary",
         .integer = &request.copy.misalignment, .max = 255},
        {"print-shapes", 0, NULL, "print each tensor's rows and elements a row, and stop",
         .set = &only_print},
        CP_COPY_FLAGS(&options),
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf-multicopy",
        .summary = "Measure the many-tensor copies around FSDP's collectives, fused and not.",
        .details = details,
        .tables = {flags},
    };
    CpError error;
    CpFlagsResult parsed = cp_flags_parse(&usage, argc, argv, NULL, &error);
    if (parsed != CP_FLAGS_PARSED)
        return cp_flags_answer(&usage, parsed, &error);

    int status = CP_EXIT_OK;
    const CpShapes *tensors = &request.copy.shapes;
    if (!cp_copy_parse_names("direction", directions, cp_fsdp_direction_names, &request.directions,
                             &error) ||
        !cp_copy_parse_names("method", methods, cp_move_method_names, &request.methods, &error) ||
        !cp_sampling_check(&options.sampling, &error) ||
        !settle_types(&request, dtype, cast_to, &error) ||
        !cp_shapes_load(shapes, &request.copy.shapes, &error))
        status = cp_flags_answer(&usage, CP_FLAGS_INVALID, &error);
    else if (only_print)
        for (const CpShape *s = tensors->items; s < tensors->items + tensors->count; s++)
            printf("%" PRId64 " %" PRId64 "\n", s->rows, s->row_elements);
    else
        status = cp_copy_run(&(CpCopyProgram){"multicopy", &usage, argc, argv, measure, &request},
                             &options);
    free(tensors->items);
    return status;
}
