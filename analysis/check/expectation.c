#include "config.h"
#include "analysis/check/expectation.h"

#include <math.h>

#include "core/collective.h"

/* Shares of a link's nominal rate that healthy A100, H100 and H200 systems reach. */
#define NVLINK_RING_SHARE 0.80
#define NVLS_SHARE 1.06 /* the switch reduces, so less than the ring's traffic crosses a link */
#define NIC_SHARE 0.95
#define HBM_SHARE 0.89

/* Just above what is left of the wire rate when one NIC in eight is lost. */
#define WHOLE_NETWORK_SHARE 0.88

/* Limits, as shares of the expectation. The loose one is for figures that healthy systems differ
 * in, because NCCL chooses the algorithm. */
#define TIGHT_LIMIT 0.95
#define MEMORY_LIMIT 0.90
#define LOOSE_LIMIT 0.80

/* Just short of whole GiB, since tools round a size down to a multiple of the rank count. */
#define GIB ((gint64)(0.99 * (1 << 30)))
#define SETTLED_BYTES_A_RANK (G_GINT64_CONSTANT(4) << 20)

typedef enum { ALGORITHM_DEFAULT, ALGORITHM_RING, ALGORITHM_NVLS, ALGORITHM_OTHER } Algorithm;

/* One communicator. */
typedef struct {
    CpCollectiveKind kind;
    Algorithm algorithm;
    double ranks, nodes;
    double ranks_a_node, launched_a_node; /* of this communicator, and of all together */
    gboolean switch_reduces;              /* the network's switches may: CollNet */
    gboolean nvls_reduces;
} Shape;

static CpExpectation none(const char *why)
{
    return (CpExpectation){.busbw_gb_s = NAN, .limit_gb_s = NAN, .basis = why};
}

static gboolean is_text(const char *value, const char *wanted)
{
    return value && g_ascii_strcasecmp(value, wanted) == 0;
}

static gboolean is_on(const char *value)
{
    return value && g_ascii_strtoll(value, NULL, 0) != 0;
}

static Algorithm algorithm_of(const CpLabels *labels)
{
    const char *name = cp_labels_variable(labels, "NCCL_ALGO");
    if (!name)
        return ALGORITHM_DEFAULT;
    if (is_text(name, "Ring") || is_text(name, "allreduce:Ring"))
        return ALGORITHM_RING;
    return is_text(name, "NVLS") || is_text(name, "NVLSTree") ? ALGORITHM_NVLS : ALGORITHM_OTHER;
}

/* Only what a test itself set counts: a brake that the site leaves on is a fault to find. */
static gboolean is_held_back(const CpLabels *labels)
{
    const char *protocol = cp_labels_get(labels, "env.NCCL_PROTO");
    return (protocol && !is_text(protocol, "Simple")) ||
           cp_labels_get(labels, "env.NCCL_MAX_CTAS") ||
           cp_labels_get(labels, "env.NCCL_MAX_NCHANNELS");
}

static gboolean nvls_can_reduce(const CpLabels *labels)
{
    static const char *const types[] = {"float", "double", "half", "bfloat16", NULL};
    const char *dtype = cp_labels_get(labels, "dtype"), *op = cp_labels_get(labels, "op");
    return !is_text(cp_labels_variable(labels, "NCCL_NVLS_ENABLE"), "0") &&
           (!dtype || g_strv_contains(types, dtype)) && (!op || is_text(op, "sum"));
}

/* Returns why the shape is not known, or NULL. */
static const char *find_shape(const CpHardware *hardware, const CpSeries *series, Shape *shape)
{
    const CpLabels *labels = series->labels;
    shape->ranks = (double)cp_labels_integer(labels, "ranks", 0);
    shape->nodes = (double)cp_labels_integer(labels, "nodes", 0);
    if (shape->ranks < 1 || shape->nodes < 1)
        return "the input does not give its nodes and ranks; see --assume";
    shape->launched_a_node = shape->ranks / shape->nodes;
    if (hardware->gpus_per_node && shape->launched_a_node != hardware->gpus_per_node)
        return "it does not have one rank on every GPU of its nodes";

    gint64 nodes, ranks;
    cp_series_communicator(series, &nodes, &ranks);
    shape->nodes = (double)nodes;
    shape->ranks = (double)ranks;
    if (shape->nodes < 1)
        return "the input does not say where the groups of its split lie";
    if (shape->ranks < 2)
        return "it has a single rank";
    shape->ranks_a_node = shape->ranks / shape->nodes;
    shape->algorithm = shape->kind == CP_ALLTOALL ? ALGORITHM_DEFAULT : algorithm_of(labels);
    shape->switch_reduces = shape->kind != CP_ALLTOALL && shape->algorithm != ALGORITHM_RING &&
                            is_on(cp_labels_variable(labels, "NCCL_COLLNET_ENABLE"));
    shape->nvls_reduces = hardware->nvls && shape->kind == CP_ALLREDUCE &&
                          shape->algorithm != ALGORITHM_RING && nvls_can_reduce(labels);
    return NULL;
}

static CpExpectation expect(CpPart part, const char *basis, double busbw_gb_s, double limit_share)
{
    return (CpExpectation){.busbw_gb_s = busbw_gb_s,
                           .limit_gb_s = busbw_gb_s * limit_share,
                           .ceiling_gb_s = INFINITY,
                           .min_size = GIB,
                           .settled_size = 4 * GIB,
                           .part = part,
                           .basis = basis};
}

/* Every rank both sends and receives at the full rate. */
static gboolean loads_a_ring(CpCollectiveKind kind)
{
    return kind == CP_ALLREDUCE || kind == CP_ALLGATHER || kind == CP_REDUCE_SCATTER;
}

static CpExpectation within_a_node(const CpHardware *hardware, const Shape *shape)
{
    if (!hardware->nvlink_gb_s)
        return none("within a node only NVLink has a known figure, and the system describes none");
    if (shape->ranks != hardware->gpus_per_node)
        return none("its groups use a part of a node");
    if (shape->algorithm == ALGORITHM_NVLS && !shape->nvls_reduces)
        return none("it forces an algorithm without a known figure");

    CpExpectation expectation =
        expect(CP_PART_NVLINK, "NVLink", hardware->nvlink_gb_s * NVLINK_RING_SHARE,
               loads_a_ring(shape->kind) ? TIGHT_LIMIT : LOOSE_LIMIT);
    expectation.rated_gb_s = hardware->nvlink_gb_s;
    if (shape->nvls_reduces) {
        expectation =
            expect(CP_PART_NVLINK, "NVLS", hardware->nvlink_gb_s * NVLS_SHARE, TIGHT_LIMIT);
        expectation.hint = "Without NVLS, expect a ratio near 0.77; if Ring was forced and the log "
                           "does not show it, add --assume env.NCCL_ALGO=Ring.";
    }
    expectation.proves = TRUE;
    return expectation;
}

static CpExpectation across_nodes(const CpHardware *hardware, const Shape *shape, gboolean on_gpus)
{
    if (!hardware->nics_per_node)
        return none("the system describes no NICs");
    gboolean uses_nvlink = on_gpus && shape->ranks_a_node > 1;
    if (uses_nvlink && !hardware->nvlink_gb_s)
        return none("the system describes no link between a node's GPUs; test rail by rail");
    double n = shape->ranks, k = shape->nodes, r = shape->ranks_a_node;
    double wire = hardware->nics_per_node * hardware->nic_gbit_s / 8 * r / shape->launched_a_node;

    if (shape->nvls_reduces && uses_nvlink && k == 2) {
        double hierarchical = NIC_SHARE * wire * (n - 1) / n * k / (k - 1);
        return expect(CP_PART_NETWORK, "NVLS tree",
                      MIN(hierarchical, hardware->nvlink_gb_s * NVLS_SHARE), LOOSE_LIMIT);
    }
    if (shape->kind == CP_ALLTOALL) /* what stays within a node does not load its NICs */
        wire = wire / r * (n - 1) / (n - r);
    double busbw =
        MIN(NIC_SHARE * wire, uses_nvlink ? hardware->nvlink_gb_s * NVLINK_RING_SHARE : INFINITY);

    /* Where NCCL may choose a tree, a node's NICs need not all run at their full rate. */
    gboolean free_choice = shape->kind == CP_ALLREDUCE && shape->algorithm != ALGORITHM_RING;
    gboolean saturates = (shape->kind == CP_ALLTOALL || loads_a_ring(shape->kind)) &&
                         !shape->switch_reduces && shape->algorithm != ALGORITHM_NVLS &&
                         (!free_choice || r == 1) && busbw > WHOLE_NETWORK_SHARE * wire;
    if (!saturates)
        return expect(CP_PART_NETWORK, "any algorithm", busbw, LOOSE_LIMIT);

    const char *basis = shape->kind == CP_ALLTOALL   ? "alltoall"
                        : r < shape->launched_a_node ? "rail"
                                                     : "ring";
    CpExpectation expectation =
        expect(CP_PART_NETWORK, basis, busbw, WHOLE_NETWORK_SHARE * wire / busbw);
    expectation.rated_gb_s = wire;
    expectation.ceiling_gb_s = 1.03 * wire;
    expectation.proves = TRUE;
    return expectation;
}

static CpExpectation of_a_copy(const CpHardware *hardware, const CpLabels *labels)
{
    if (!is_text(cp_labels_get(labels, "direction"), "d2d") ||
        is_text(cp_labels_get(labels, "residence"), "cache"))
        return none("only copies within a GPU's memory have a known figure");
    if (!hardware->hbm_gb_s)
        return none("the system describes no HBM");
    /* The share is known of the driver's copy; another kernel may fall short on sound memory. */
    double limit_share =
        is_text(cp_labels_get(labels, "method"), "kernel") ? LOOSE_LIMIT : MEMORY_LIMIT;
    CpExpectation expectation =
        expect(CP_PART_MEMORY, "HBM", hardware->hbm_gb_s * HBM_SHARE, limit_share);
    expectation.settled_size = GIB;
    expectation.rated_gb_s = expectation.ceiling_gb_s = hardware->hbm_gb_s;
    expectation.proves = TRUE;
    return expectation;
}

static CpExpectation of_a_collective(const CpHardware *hardware, const CpSeries *series,
                                     CpCollectiveKind kind)
{
    const CpLabels *labels = series->labels;
    if (!loads_a_ring(kind) && kind != CP_ALLTOALL && kind != CP_BROADCAST && kind != CP_REDUCE)
        return none("this benchmark has no known figure");
    gboolean on_gpus = is_text(cp_labels_get(labels, "backend"), "nccl");
    if (!on_gpus && (kind != CP_ALLTOALL || hardware->gpus_per_node))
        return none("without NCCL, only alltoall on a system without GPUs has a known figure");

    Shape shape = {.kind = kind};
    const char *unknown = find_shape(hardware, series, &shape);
    if (unknown)
        return none(unknown);
    if (shape.algorithm == ALGORITHM_OTHER || is_held_back(labels))
        return none("it forces an algorithm, protocol or channel count without a known figure");
    if (is_on(cp_labels_get(labels, "env.NCCL_P2P_DISABLE")) && shape.ranks_a_node > 1)
        return none("it turns NVLink off");

    CpExpectation expectation =
        shape.nodes > 1 ? across_nodes(hardware, &shape, on_gpus) : within_a_node(hardware, &shape);
    expectation.settled_size =
        MAX(expectation.settled_size, (gint64)shape.ranks * SETTLED_BYTES_A_RANK);
    return expectation;
}

CpExpectation cp_expectation_of(const CpHardware *hardware, const CpSeries *series)
{
    const char *benchmark = cp_labels_get(series->labels, "benchmark");
    if (!benchmark)
        return none("the log does not name its collective; add --assume benchmark=NAME");
    CpExpectation expectation =
        g_str_equal(benchmark, "memcpy")
            ? of_a_copy(hardware, series->labels)
            : of_a_collective(hardware, series, cp_collective_find(benchmark));
    for (guint i = 0; i < hardware->limits->len; i++) {
        const CpLimit *limit = hardware->limits->pdata[i];
        if (limit->min_ratio && cp_limit_applies(limit, series->labels))
            expectation.limit_gb_s = limit->min_ratio * expectation.busbw_gb_s;
    }
    return expectation;
}

const char *cp_series_caveat(const CpLabels *labels)
{
    gboolean may_use_a_tree = is_text(cp_labels_get(labels, "benchmark"), "allreduce") &&
                              cp_labels_integer(labels, "nodes", 0) == 2 &&
                              cp_labels_integer(labels, "info.groups", 1) == 1 &&
                              algorithm_of(labels) != ALGORITHM_RING;
    return may_use_a_tree ? "a two-node allreduce can hide a weak NIC" : NULL;
}
