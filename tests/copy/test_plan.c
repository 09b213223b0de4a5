/* The plan, the GPU's tile logic and the host's copies, against plain loops over random shapes. */
#include "config.h"

#include <math.h>
#include <stdlib.h>

#include "bench/copy/mover.h"
#include "core/random.h"
#include "tests/unit.h"

enum { TRIALS = 300, MOST_TENSORS = 6, UNTOUCHED = 0xa5 };

typedef struct {
    CpShape shapes[MOST_TENSORS];
    CpFsdpCopy copy;
    CpFsdpSizes sizes;
    unsigned char *from, *to, *expected;
} Case;

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* By the distance to the two neighbours, unlike the code under test. */
static uint16_t nearest_bfloat16(uint32_t bits)
{
    double value = float_of(bits), below = float_of(bits & 0xffff0000);
    if (isnan(value))
        return 0x7fc0;
    if (isinf(value))
        return bits >> 16;
    double above = float_of((bits & 0xffff0000) + 0x10000);
    if (isinf(above))
        above = copysign(0x1p128, value);
    double excess = fabs(value - below) - fabs(above - value);
    return (bits >> 16) + (excess > 0 || (excess == 0 && bits >> 16 & 1));
}

static void put_element(const CpFsdpCopy *copy, unsigned char *to, const unsigned char *from)
{
    uint32_t bits = 0;
    if (copy->cast == CP_CAST_WIDEN) {
        memcpy(to, &bits, 2);
        memcpy(to + 2, from, 2);
    } else if (copy->cast == CP_CAST_NARROW) {
        memcpy(&bits, from, 4);
        memcpy(to, &(uint16_t){nearest_bfloat16(bits)}, 2);
    } else {
        memcpy(to, from, copy->element_bytes);
    }
}

static int64_t shard_of(const CpFsdpCopy *copy, CpShape shape)
{
    return (int64_t)ceil((double)shape.rows / (double)copy->ranks) * shape.row_elements;
}

/* tensor[r * shard + k] is buffer[r * row + offset + k]. */
static void copy_by_definition(const Case *c)
{
    const CpFsdpCopy *copy = &c->copy;
    int64_t in = copy->element_bytes, out = copy->cast ? 6 - in : in;
    int64_t row = 0, offset = 0, slot = 0;
    for (size_t t = 0; t < copy->shapes.count; t++)
        row += shard_of(copy, c->shapes[t]);
    for (size_t t = 0; t < copy->shapes.count; t++) {
        int64_t shard = shard_of(copy, c->shapes[t]);
        for (int64_t i = 0; i < shard * copy->ranks; i++) {
            int64_t in_buffer = i / shard * row + offset + i % shard;
            int64_t tensor_byte = slot + (copy->misalignment + i) * in;
            if (copy->direction == CP_COPY_OUT)
                put_element(copy, c->expected + tensor_byte, c->from + in_buffer * in);
            else if (i < c->shapes[t].rows * c->shapes[t].row_elements)
                put_element(copy, c->expected + in_buffer * out, c->from + tensor_byte);
            else
                memset(c->expected + in_buffer * out, 0, out);
        }
        offset += shard;
        slot += ((copy->misalignment + shard * copy->ranks) * in + 255) / 256 * 256;
    }
}

/* No more than the word that holds the last byte, so that AddressSanitizer sees any other. */
static unsigned char *allocate(int64_t bytes)
{
    void *start = NULL;
    ck_assert_int_eq(posix_memalign(&start, 256, (bytes + 3) / 4 * 4), 0);
    return memset(start, UNTOUCHED, bytes);
}

static void draw_case(Case *c, uint64_t seed)
{
    CpRandom random = {seed};
    CpFsdpCopy *copy = &c->copy;
    *copy = (CpFsdpCopy){.shapes = {c->shapes, 1 + cp_random_below(&random, MOST_TENSORS)}};
    copy->ranks = 1 + (int64_t)cp_random_below(&random, 9);
    copy->misalignment = seed % 3 ? (int64_t)cp_random_below(&random, 18) : 0;
    copy->direction = seed % 4 == 0 ? CP_COPY_OUT : CP_COPY_IN;
    copy->cast = seed % 4 == 0 ? CP_CAST_NONE : (CpCast)(seed % 4 - 1);
    copy->element_bytes = copy->cast == CP_CAST_NONE ? 1 << cp_random_below(&random, 4)
                                                     : 6 - cp_cast_unit_bytes(copy->cast);
    for (size_t t = 0; t < copy->shapes.count; t++) {
        c->shapes[t].rows = (t == 0) + (int64_t)cp_random_below(&random, 14);
        c->shapes[t].row_elements =
            1 + (int64_t)cp_random_below(&random, cp_random_below(&random, 8) ? 40 : 5000);
    }
    c->sizes = cp_plan_sizes(copy);
    c->from = allocate(c->sizes.from_bytes);
    c->to = allocate(c->sizes.to_bytes);
    c->expected = allocate(c->sizes.to_bytes);
    for (int64_t i = 0; i < c->sizes.from_bytes; i++)
        c->from[i] = (unsigned char)cp_random_next(&random);
    copy_by_definition(c);
}

static void free_case(Case *c, CpPlan *plan)
{
    cp_plan_free(plan);
    free(c->from);
    free(c->to);
    free(c->expected);
}

static CpPlan plan_for(const Case *c, int64_t tile_bytes)
{
    CpPlan plan;
    ck_assert(cp_plan_make(&c->copy, c->to, c->from, tile_bytes, &plan));
    ck_assert_int_le(plan.first_tile[plan.tensor_count], cp_plan_most_tiles(&c->copy, tile_bytes));
    return plan;
}

static void assert_as_defined(const Case *c, int trial)
{
    ck_assert_msg(memcmp(c->to, c->expected, c->sizes.to_bytes) == 0, "trial %d differs", trial);
}

START_TEST(a_block_of_threads_for_each_tile_gives_the_defined_bytes)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        Case c;
        draw_case(&c, trial);
        CpPlan plan = plan_for(&c, CP_TILE_BYTES);
        int64_t written = 0;
        for (CpTile *tile = plan.tiles; tile < plan.tiles + plan.first_tile[plan.tensor_count];
             tile++) {
            written += tile->bytes;
            for (int thread = 0; thread < CP_TILE_THREADS; thread++)
                tile->from ? cp_tile_move(*tile, plan.cast, thread) : cp_tile_clear(*tile, thread);
        }
        assert_as_defined(&c, trial);
        ck_assert_int_eq(written, c.sizes.written_bytes);
        free_case(&c, &plan);
    }
}
END_TEST

static int64_t count_wrong(const CpMove *move)
{
    int64_t total = 0, wrong;
    for (size_t i = 0; i < move->plan.tensor_count; i++, total += wrong)
        ck_assert(cp_host_mover.count_wrong(move, &move->plan.tensors[i], &wrong, NULL));
    return total;
}

START_TEST(the_host_gives_them_too_and_its_check_sees_one_wrong_bit)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        Case c;
        draw_case(&c, TRIALS + trial);
        CpMove move = {.plan = plan_for(&c, trial % 5 ? cp_host_mover.tile_bytes : 128)};
        for (CpMoveMethod method = CP_PER_TENSOR; method <= CP_FUSED; method++) {
            memset(c.to, UNTOUCHED, c.sizes.to_bytes);
            ck_assert(cp_host_mover.run(&move, method, 1, false, &(CpMoveTimes){0}, NULL));
            assert_as_defined(&c, trial);
        }
        ck_assert_int_eq(count_wrong(&move), 0);
        CpTile tile = move.plan.tiles[trial % move.plan.first_tile[move.plan.tensor_count]];
        tile.to[trial % 2 ? 0 : tile.bytes - 1] ^= 1 << trial % 8;
        ck_assert_int_eq(count_wrong(&move), 1);
        free_case(&c, &move.plan);
    }
}
END_TEST

START_TEST(narrowing_rounds_ties_to_even_and_keeps_nan)
{
    static const uint32_t low_halves[] = {0, 1, 0x7fff, 0x8000, 0x8001, 0xffff};
    int wrong = 0;
    for (uint32_t high = 0; high <= 0xffff; high++)
        for (size_t i = 0; i < sizeof low_halves / sizeof *low_halves; i++)
            wrong += cp_cast_narrow(high << 16 | low_halves[i]) !=
                     nearest_bfloat16(high << 16 | low_halves[i]);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_llama_layer_is_1711308800_bytes_at_eight_ranks)
{
    CpFsdpCopy copy = {.ranks = 8, .element_bytes = 2, .direction = CP_COPY_IN};
    ck_assert(cp_shapes_load("llama2-70b", &copy.shapes, NULL));
    ck_assert_int_eq(cp_plan_sizes(&copy).written_bytes, 1711308800);
    copy.cast = CP_CAST_WIDEN;
    ck_assert_int_eq(cp_plan_sizes(&copy).read_bytes, 1711308800);
    ck_assert_int_eq(cp_plan_sizes(&copy).written_bytes, 3422617600);
    free(copy.shapes.items);
}
END_TEST

CP_TEST_SUITE("plan", a_block_of_threads_for_each_tile_gives_the_defined_bytes,
              the_host_gives_them_too_and_its_check_sees_one_wrong_bit,
              narrowing_rounds_ties_to_even_and_keeps_nan,
              a_llama_layer_is_1711308800_bytes_at_eight_ranks)
